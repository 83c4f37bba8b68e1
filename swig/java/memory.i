// The native methods of gk.Interop, which reach the memory behind Java's arrays and direct buffers.
%{
static jbyteArray text_bytes(JNIEnv* jenv, const char* text) {
  const jsize length = (jsize)strlen(text);
  jbyteArray bytes = (*jenv)->NewByteArray(jenv, length);
  if (bytes) (*jenv)->SetByteArrayRegion(jenv, bytes, 0, length, (const jbyte*)text);
  return bytes;
}

JNIEXPORT jlong JNICALL Java_gk_Interop_address(JNIEnv* jenv, jclass type, jobject buffer) {
  (void)type;
  return (jlong)(intptr_t)(*jenv)->GetDirectBufferAddress(jenv, buffer);
}

JNIEXPORT void JNICALL Java_gk_Interop_copy(JNIEnv* jenv, jclass type, jarray array, jlong address, jlong bytes,
                                            jboolean to_array) {
  (void)type;
  void* memory = (void*)(intptr_t)address;
  void* elements = bytes > 0 ? (*jenv)->GetPrimitiveArrayCritical(jenv, array, NULL) : NULL;
  if (!elements) return;
  memcpy(to_array ? elements : memory, to_array ? memory : elements, (size_t)bytes);
  (*jenv)->ReleasePrimitiveArrayCritical(jenv, array, elements, to_array ? 0 : JNI_ABORT);
}
%}
