# What the wheel holds besides the Python sources: the module, its type stubs, and `plan`.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS module.cpp)
target_link_libraries(_core PRIVATE meshplan_api)
# The process may hold another C++ runtime, with which this one must share no symbol.
target_link_options(_core PRIVATE ${standalone_options} LINKER:--exclude-libs,ALL)
install(TARGETS _core plan DESTINATION meshplan)

# conda-forge has no archives of these, so they lie beside the programs.
foreach(library pugixml uchardet utf8proc)
  file(GLOB soname ${MESHPLAN_TOOLS}/libraries/lib/lib${library}.so.?)
  file(REAL_PATH ${soname} file)
  cmake_path(GET soname FILENAME soname)
  install(FILES ${file} DESTINATION meshplan RENAME ${soname})
endforeach()
# The compiler adds its own folder to every search path, and CMake would leave that in.
install(CODE "execute_process(COMMAND ${MESHPLAN_TOOLS}/gcc/bin/patchelf --set-rpath $ORIGIN plan $<TARGET_FILE_NAME:_core>
                              WORKING_DIRECTORY \${CMAKE_INSTALL_PREFIX}/meshplan COMMAND_ERROR_IS_FATAL ANY)")

add_custom_command(
  OUTPUT __init__.pyi
  COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py $<TARGET_FILE_DIR:_core> __init__.pyi
  DEPENDS _core write_stubs.py meshplan/_keywords.py
  COMMENT "Writing the type stubs")
add_custom_target(wheel DEPENDS plan __init__.pyi)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/__init__.pyi DESTINATION meshplan)
install(FILES _meshplan_launcher.py DESTINATION .)
