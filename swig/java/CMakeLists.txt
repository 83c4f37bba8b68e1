include(../managed.cmake)
gk_add_managed_binding(java -package gk)

# The JDK is that of the platform being built for. Only its headers are needed.
find_path(GK_JNI_INCLUDE jni.h HINTS ${JAVA_HOME} ENV JAVA_HOME PATH_SUFFIXES include
          NO_CMAKE_FIND_ROOT_PATH REQUIRED)
target_include_directories(gk_java SYSTEM PRIVATE
  ${GK_JNI_INCLUDE} ${GK_JNI_INCLUDE}/$<IF:$<BOOL:${WIN32}>,win32,linux>)
# SWIG moves a pointer into a jlong through a cast.
target_compile_options(gk_java PRIVATE -fno-strict-aliasing)
