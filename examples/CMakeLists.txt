add_executable(gk_example_spectrum spectrum.c)
set_target_properties(gk_example_spectrum PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(gk_example_spectrum PRIVATE -pedantic)
target_link_libraries(gk_example_spectrum PRIVATE gk::gk m)
