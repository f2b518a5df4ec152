# The modules of the library. Each is the folder src/NAME, and may include and link only what it USES and what
# those use. LIBRARIES are its own outside ones. It owns the installed headers in include/meshplan/NAME/, and
# those that HEADERS lists, since a released header keeps its path; the longest match wins.
macro(module name)
  cmake_parse_arguments(${name} "" "" "USES;LIBRARIES;HEADERS" ${ARGN})
  list(APPEND MESHPLAN_MODULES ${name})
endmacro()

# The engine: pure functions of plain structs.
module(core HEADERS input/limits.hpp)
module(spec USES core HEADERS model/ hardware/)
module(layout USES spec)
module(workload USES layout)
module(cost USES workload)
module(schedule USES layout)
module(simulate USES cost schedule)
module(search USES simulate)
set(MESHPLAN_ENGINE ${MESHPLAN_MODULES})

module(io USES cost LIBRARIES meshplan_uchardet meshplan_yaml-cpp
       HEADERS input/ model/model_file.hpp hardware/kernel_constants.hpp calibrate/kernel_tables.hpp
               calibrate/profile.hpp)
module(calibrate USES io simulate LIBRARIES Eigen3::Eigen meshplan_pugixml)
module(capacity USES io search)
module(launch USES io search)
module(report USES calibrate capacity launch LIBRARIES meshplan_utf8proc)
module(api USES report)
