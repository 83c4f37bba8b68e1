# Adds the CPU's linear algebra, which is Eigen's, to gk_core.

set(GK_EIGEN_OBJECTS "" CACHE STRING "Another build's objects of gk_eigen, to use in place of compiling them")
mark_as_advanced(GK_EIGEN_OBJECTS)
if(GK_EIGEN_OBJECTS)
  target_sources(gk_core PRIVATE ${GK_EIGEN_OBJECTS})
  return()
endif()

# Eigen is only headers. The Python index has them as cmeel-eigen, which is looked at before the system.
find_program(GK_EIGEN_PYTHON NAMES ${Python_EXECUTABLE} python3 python NO_CMAKE_FIND_ROOT_PATH)
if(GK_EIGEN_PYTHON)
  execute_process(COMMAND ${GK_EIGEN_PYTHON} -c "import sys; print(';'.join(filter(None, sys.path)), end='')"
                  OUTPUT_VARIABLE eigen_hints ERROR_QUIET)
  list(TRANSFORM eigen_hints APPEND /cmeel.prefix/include)
endif()
find_path(GK_EIGEN_INCLUDE Eigen/SparseLU HINTS ${eigen_hints} PATHS /usr/include /usr/local/include
          PATH_SUFFIXES eigen3 NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
if(NOT GK_EIGEN_INCLUDE)
  message(FATAL_ERROR "gk needs the headers of Eigen 3.4. Install libeigen3-dev, or run "
                      "\"pip install cmeel-eigen\", or set GK_EIGEN_INCLUDE to the folder that holds Eigen/.")
endif()

function(gk_add_eigen_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${name} SYSTEM PRIVATE ${GK_EIGEN_INCLUDE})
  # GCC instantiates Eigen's templates sooner under the older standard.
  set_target_properties(${name} PROPERTIES CXX_STANDARD 17)
  target_compile_definitions(${name} PRIVATE EIGEN_MPL2_ONLY EIGEN_NO_IO)
  # GCC warns of Eigen's own code once it is inlined here.
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  if(MINGW)
    # An object file has too few sections for Eigen's templates, and too little room for their names,
    # unless most are inlined.
    target_compile_options(${name} PRIVATE -Wa,-mbig-obj $<$<NOT:$<CONFIG:Release>>:-O1>)
  endif()
  target_sources(gk_core PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

gk_add_eigen_objects(gk_eigen
  backend/cpu/linalg/eigen_dense.cpp backend/cpu/linalg/eigen_product.cpp backend/cpu/linalg/eigen_sparse.cpp)
target_compile_definitions(gk_eigen PRIVATE GK_INSTRUCTION_SET=baseline)

if(TARGET gk_lanes_avx2)
  gk_add_eigen_objects(gk_eigen_avx2 backend/cpu/linalg/eigen_product.cpp)
  target_compile_definitions(gk_eigen_avx2 PRIVATE GK_INSTRUCTION_SET=avx2 Eigen=EigenAvx2)
  target_compile_options(gk_eigen_avx2 PRIVATE $<TARGET_PROPERTY:gk_lanes_avx2,COMPILE_OPTIONS>)
  set_source_files_properties(backend/cpu/linalg/product.cpp PROPERTIES COMPILE_DEFINITIONS GK_HAS_X86_KERNELS)
endif()
