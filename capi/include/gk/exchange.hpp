// event.h and dlpack.h for C++17, in the manner of gk.hpp.
#ifndef GK_EXCHANGE_HPP
#define GK_EXCHANGE_HPP

#include "gk/gk.hpp"

namespace gk {
inline namespace v1 {

class Event : public detail::Handle<gk_event, gk_event_retain, gk_event_release> {
 public:
  explicit Event(const Context& context) { check(gk_event_record(context.get(), receive())); }

  void synchronize() const { check(gk_event_synchronize(get())); }
  [[nodiscard]] bool done() const { return query<std::int32_t>(gk_event_is_done) != 0; }
  [[nodiscard]] double seconds_since(const Event& start) const {
    return start.query<double>(gk_event_get_seconds, get());
  }
};

inline void wait(const Context& context, const Event& event) {
  check(gk_context_wait_event(context.get(), event.get()));
}

inline void wait_stream(const Context& context, void* stream) {
  check(gk_context_wait_stream(context.get(), stream));
}

inline void hold_stream(const Context& context, void* stream) {
  check(gk_context_hold_stream(context.get(), stream));
}

[[nodiscard]] inline Buffer share(const Buffer& base, const Context& context) {
  gk_buffer* buffer = nullptr;
  check(gk_buffer_share(base.get(), context.get(), &buffer));
  return Buffer::adopt(buffer);
}

[[nodiscard]] inline Buffer from_dlpack(const Context& context, DLManagedTensorVersioned* tensor,
                                        void* stream = nullptr) {
  gk_buffer* buffer = nullptr;
  check(gk_buffer_from_dlpack(context.get(), tensor, stream, &buffer));
  return Buffer::adopt(buffer);
}

[[nodiscard]] inline DLManagedTensorVersioned* to_dlpack(const Buffer& buffer, void* stream = nullptr) {
  DLManagedTensorVersioned* tensor = nullptr;
  check(gk_buffer_to_dlpack(buffer.get(), stream, &tensor));
  return tensor;
}

}  // namespace v1
}  // namespace gk

#endif
