/* Events, and order between streams.
 *
 * A context is a stream, so work in two contexts runs in any order until a call below relates them.
 * A `stream` is a CUstream or cudaStream_t on the context's GPU. For CUDA's default stream, pass
 * cudaStreamLegacy (1). */
#ifndef GK_EVENT_H
#define GK_EVENT_H

#include "gk/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A fixed point in the work of a context. On the CPU it is done from the start. */
typedef struct gk_event gk_event;

/** Makes an event that is done when all the work queued so far is. */
GK_API gk_status GK_CALL gk_event_record(gk_context* context, gk_event** event);

GK_API gk_status GK_CALL gk_event_retain(gk_event* event);
GK_API gk_status GK_CALL gk_event_release(gk_event* event);

/** Waits until the event is done. */
GK_API gk_status GK_CALL gk_event_synchronize(gk_event* event);

/** 1 or 0, without waiting. */
GK_API gk_status GK_CALL gk_event_is_done(gk_event* event, int32_t* done);

/** Waits for two events of one device, and gives the time from `start` to `end` by its clock. */
GK_API gk_status GK_CALL gk_event_get_seconds(gk_event* start, gk_event* end, double* seconds);

/** Later work in the context waits for the event, which may be of any device. A CPU context waits here. */
GK_API gk_status GK_CALL gk_context_wait_event(gk_context* context, gk_event* event);

/** Later work in the context waits for what is on `stream` now. */
GK_API gk_status GK_CALL gk_context_wait_stream(gk_context* context, void* stream);

/** Later work on `stream` waits for what is queued in the context now. */
GK_API gk_status GK_CALL gk_context_hold_stream(gk_context* context, void* stream);

/** Views `base` in another context of the same device, which waits for what is queued in the first.
 *  When the result and its views have been released, the first context waits for the second in turn. */
GK_API gk_status GK_CALL gk_buffer_share(gk_buffer* base, gk_context* context, gk_buffer** buffer);

#ifdef __cplusplus
}
#endif

#endif
