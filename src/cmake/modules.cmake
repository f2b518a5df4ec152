# The modules of the library. Each is the folder src/NAME or src/FOLDER, and may include and link only what it USES and what
# those use. LIBRARIES are its own outside ones. It owns the installed headers in include/meshplan/NAME/, and
# those that HEADERS lists, since a released header keeps its path; the longest match wins.
macro(module name)
  cmake_parse_arguments(${name} "" FOLDER "USES;LIBRARIES;HEADERS" ${ARGN})
  if(NOT ${name}_FOLDER)
    set(${name}_FOLDER ${name})
  endif()
  list(APPEND MESHPLAN_MODULES ${name})
endmacro()

# The engine: pure functions of plain structs.
module(core HEADERS input/limits.hpp)
module(spec USES core
       HEADERS model/ hardware/ layout/collective.hpp layout/job.hpp layout/layout.hpp layout/placement.hpp
               layout/runtime.hpp layout/stack.hpp layout/stack_rules.hpp layout/training_options.hpp
               layout/validated_runs.hpp)
module(ops USES spec HEADERS workload/)
module(schedule FOLDER train/schedules USES spec)
module(cost USES ops schedule)
module(layout USES ops schedule)
module(simulate FOLDER train/simulate USES cost layout)
module(search FOLDER train/search USES simulate)
module(serve USES cost)
set(MESHPLAN_ENGINE ${MESHPLAN_MODULES})

module(compat USES simulate)
module(io USES layout serve LIBRARIES meshplan_uchardet meshplan_yaml-cpp
       HEADERS input/ model/model_file.hpp hardware/kernel_constants.hpp calibrate/kernel_tables.hpp
               calibrate/profile.hpp)
module(calibrate USES io simulate LIBRARIES Eigen3::Eigen meshplan_pugixml)
module(capacity USES io search)
module(launch USES io search)
module(report USES calibrate capacity launch LIBRARIES meshplan_utf8proc)
module(api USES report)
