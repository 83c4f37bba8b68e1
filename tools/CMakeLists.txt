# Tools for tuning the planner. They see the core, and are not installed. docs/tuning.md shows their use.
add_library(gk_cases STATIC cases.cpp samples.cpp)
target_link_libraries(gk_cases PUBLIC gk_core)

foreach(tool fit_cost_model show_plan sweep)
  add_executable(gk_${tool} ${tool}.cpp)
  target_link_libraries(gk_${tool} PRIVATE gk_cases)
endforeach()
