file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cuh)
add_custom_command(
  OUTPUT kernel_headers.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/kernels -DOUTPUT=kernel_headers.cpp
          -P ${PROJECT_SOURCE_DIR}/kernels/embed.cmake
  DEPENDS ${kernel_headers} ${PROJECT_SOURCE_DIR}/kernels/embed.cmake
  VERBATIM)

# Left out are the sources that are compiled with options of their own, below, and those of the bridge.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "lane_kernels|sweep_kernels|/eigen_|_processes")
if(WIN32)
  list(FILTER sources EXCLUDE REGEX platform/posix)
else()
  list(FILTER sources EXCLUDE REGEX platform/windows)
endif()

# The generated sources have a target of their own, since those of gk_core would wait for Eigen to compile.
add_library(gk_embedded OBJECT ${CMAKE_CURRENT_BINARY_DIR}/kernel_headers.cpp)
target_include_directories(gk_embedded PRIVATE ${PROJECT_SOURCE_DIR})
add_library(gk_core STATIC ${sources} $<TARGET_OBJECTS:gk_embedded>)
set_source_files_properties(backend/cpu/cpu_pointwise.cpp backend/cpu/interpreter.cpp
                            backend/cpu/interpreter_positions.cpp backend/cpu/term_loops.cpp
                            PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fno-math-errno;-fno-trapping-math")
set_source_files_properties(backend/cpu/linalg/bidiagonal_svd.cpp backend/cpu/linalg/svd.cpp
                            PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
gk_compile_by_folder(gk_core)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12.4)
  # GCC 12.4 warns falsely of "vector = {one_value}".
  target_compile_options(gk_core PRIVATE -Wno-array-bounds -Wno-stringop-overread)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # ARM64 always has fused multiply-adds. With them, z * conj(z) would not be real, as it is on x86-64.
  target_compile_options(gk_core PRIVATE -ffp-contract=off)
endif()
target_include_directories(gk_core PUBLIC ${PROJECT_SOURCE_DIR})
find_package(Threads REQUIRED)
target_link_libraries(gk_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(gk_core PRIVATE $<$<BOOL:${WIN32}>:NOMINMAX WIN32_LEAN_AND_MEAN>)
# The loops over a tile are worth vectorising, and rounded_product() must not be fused.
set_source_files_properties(backend/cpu/cpu_resampler.cpp
                            PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-ffp-contract=off")

function(gk_add_lane_kernels name symbol bytes)
  add_library(gk_lanes_${name} OBJECT backend/cpu/lane_kernels.cpp)
  if(bytes LESS_EQUAL 32)
    target_sources(gk_lanes_${name} PRIVATE backend/cpu/sweep_kernels.cpp)
    target_compile_definitions(gk_lanes_${name} PRIVATE GK_SWEEP_SET=${symbol}Sweeps)
  endif()
  target_include_directories(gk_lanes_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(gk_lanes_${name} PRIVATE
    GK_VECTOR_BYTES=${bytes} GK_INSTRUCTION_SET=${symbol} GK_INSTRUCTION_SET_NAME="${name}")
  # Rows of vectors are read both as real and as complex values, hence no strict aliasing.
  target_compile_options(gk_lanes_${name} PRIVATE -ffp-contract=fast -fno-strict-aliasing ${ARGN})
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC cannot align the Windows stack for the vectors that it spills.
    target_compile_options(gk_lanes_${name} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  target_sources(gk_core PRIVATE $<TARGET_OBJECTS:gk_lanes_${name}>)
endfunction()

gk_add_lane_kernels(baseline kBaseline 16)
if(GK_WIDE_VECTORS AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  # In any build these inline what they call, lest the linker give the baseline a copy that needs AVX.
  gk_add_lane_kernels(avx2 kAvx2 32 -O2 -mavx2 -mfma)
  gk_add_lane_kernels(avx512 kAvx512 64 -O2 -mavx512f -mavx512dq -mfma)
  set_source_files_properties(backend/cpu/instruction_set.cpp backend/cpu/cpu_pointwise.cpp backend/cpu/term_loops.cpp
                              backend/cpu/vector_maths.cpp backend/cpu/linalg/bidiagonal_svd.cpp
                              backend/cpu/linalg/svd.cpp PROPERTIES COMPILE_DEFINITIONS GK_HAS_X86_KERNELS)
endif()

include(eigen.cmake)
include(../kernels/general/precompile.cmake)
