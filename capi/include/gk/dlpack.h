/* Exchange with other libraries, without a copy, by DLPack 1.x. Include DLPack's own header to look inside a
 * tensor. Streams are as in event.h; NULL means one that is not known, and is the only choice on the host. */
#ifndef GK_DLPACK_H
#define GK_DLPACK_H

#include "gk/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensorVersioned;

/** Views a tensor that is on the host or on the context's GPU. If this succeeds, gk owns the tensor, and
 * calls its deleter when the buffer and its views have been released.
 *
 *  `stream` is the one on which the producer uses the memory, and must last as long. The context waits for it
 *  now, and it waits for the context before the deleter is called. With NULL the data must be ready for the
 *  context's stream, and the last release waits for that stream on the host. */
GK_API gk_status GK_CALL gk_buffer_from_dlpack(gk_context* context, struct DLManagedTensorVersioned* tensor,
                                               void* stream, gk_buffer** buffer);

/** Makes a tensor that keeps the buffer's storage alive until the consumer calls its deleter, on any thread.
 *
 *  `stream` is the consumer's, and waits for what is queued in the buffer's context now. Unless it is that
 *  context's own stream, the deleter waits for the whole GPU, so that memory in use is never reused. */
GK_API gk_status GK_CALL gk_buffer_to_dlpack(gk_buffer* buffer, void* stream,
                                             struct DLManagedTensorVersioned** tensor);

#ifdef __cplusplus
}
#endif

#endif
