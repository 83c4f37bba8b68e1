if(NOT WIN32)
  add_subdirectory(standin)
endif()
