# Other libraries' interfaces, as clients of the C API. No name here is that of a real library.
find_package(Threads REQUIRED)
add_library(gk_compat_common OBJECT common/transform.cpp)
target_include_directories(gk_compat_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gk_compat_common PUBLIC gk::gk Threads::Threads)

# gk_compat_library(NAME DESCRIPTION EXPORTS SOURCE...) makes libgk_NAME, which exports what matches EXPORTS.
function(gk_compat_library name description exports)
  set(target gk_${name})
  add_library(${target} SHARED ${ARGN})
  add_library(gk::${name} ALIAS ${target})
  target_link_libraries(${target} PRIVATE gk_compat_common)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} SOVERSION 1 INSTALL_RPATH $ORIGIN)
  gk_compile_by_folder(${target})
  if(WIN32)
    set_target_properties(${target} PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
  elseif(NOT APPLE)
    # A symbol without a version serves a program that was linked to any version of the real one.
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${exports}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
    install(TARGETS ${target} LIBRARY DESTINATION gk COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
  endif()
  if(NOT SKBUILD)
    install(TARGETS ${target} EXPORT gk
      RUNTIME COMPONENT runtime
      LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
      ARCHIVE COMPONENT development)
    configure_file(compat.pc.in gk-${name}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gk-${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
            COMPONENT development)
  endif()
endfunction()

gk_compat_library(cufft "cuFFT's interface" "cufft*" cufft/interface.cpp cufft/plan.cpp)
gk_compat_library(fftw3 "FFTW 3's interface" "fftw_*; fftwf_*; dfftw_*; sfftw_*"
                  fftw/interface.cpp fftw/line_matrix.cpp fftw/plan.cpp fftw/real_to_real.cpp
                  fftw/small_transform.cpp fftw/wisdom.cpp)
target_compile_options(gk_fftw3 PRIVATE -ffp-contract=fast)
