# Adds the general kernels to gk_embedded, as fatbins in a generated source.

# The GPUs that get cubins. The driver compiles the PTX for any other.
set(architectures 75 80 90 100 120)
if(NOT "$ENV{GK_GENERAL_ARCHITECTURES}" STREQUAL "")
  string(REPLACE "," ";" architectures $ENV{GK_GENERAL_ARCHITECTURES})
endif()
find_program(GK_KERNEL_PYTHON NAMES ${Python_EXECUTABLE} python3 python NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(precompile ${GK_KERNEL_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/precompile.py)
execute_process(COMMAND ${precompile} find OUTPUT_VARIABLE wheels COMMAND_ERROR_IS_FATAL ANY)

set(cubins "")
if(wheels)
  file(GLOB modules CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/modules/*.cu)
  foreach(source IN LISTS modules)
    cmake_path(GET source STEM module)
    set(ptx ${CMAKE_CURRENT_BINARY_DIR}/general/${module}.ptx)
    add_custom_command(
      OUTPUT ${ptx}
      COMMAND ${precompile} translate ${wheels} ${source} ${ptx}
      DEPENDS ${source} ${kernel_headers} ${CMAKE_CURRENT_LIST_DIR}/precompile.py
      VERBATIM)
    foreach(architecture IN LISTS architectures)
      set(cubin ${CMAKE_CURRENT_BINARY_DIR}/general/${module}.${architecture}.cubin)
      add_custom_command(OUTPUT ${cubin} COMMAND ${precompile} assemble ${wheels} ${ptx} ${architecture} ${cubin}
                         DEPENDS ${ptx} VERBATIM)
      list(APPEND cubins ${cubin})
    endforeach()
  endforeach()
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/general)
else()
  set(wheels .)
  message(WARNING "The general kernels are left out, so this gk will need NVRTC to use a GPU. To build them, run "
                  "\"pip install nvidia-cuda-nvrtc-cu12 nvidia-cuda-nvcc-cu12 nvidia-nvfatbin-cu12\", and configure "
                  "again.")
endif()

add_custom_command(
  OUTPUT general_kernels.cpp
  COMMAND ${precompile} pack ${wheels} general_kernels.cpp ${cubins}
  DEPENDS ${cubins} ${CMAKE_CURRENT_LIST_DIR}/precompile.py
  VERBATIM)
target_sources(gk_embedded PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/general_kernels.cpp)
