#include "gk/exchange.hpp"

#include "devices.hpp"

namespace {

/// DLManagedTensorVersioned as a user's copy of DLPack's header lays it out, apart from gk's declaration.
struct Tensor {
  std::uint32_t version[2] = {1, 0};
  int* deletions = nullptr;
  void (*deleter)(Tensor*) = [](Tensor* self) { ++*self->deletions; };
  std::uint64_t flags = 0;
  void* data = nullptr;
  std::int32_t device[2] = {1, 0};
  std::int32_t rank = 1;
  std::uint8_t code = 2;
  std::uint8_t bits = 32;
  std::uint16_t lanes = 1;
  std::int64_t* shape = nullptr;
  std::int64_t* strides = nullptr;
  std::uint64_t byte_offset = 0;

  DLManagedTensorVersioned* get() { return reinterpret_cast<DLManagedTensorVersioned*>(this); }
};

GK_TEST_ON_EACH_DEVICE(Exchange);

TEST_P(Exchange, ATensorOutlivesItsBufferAndComesBackInTheSameMemory) {
  const std::vector<float> values{1, 2, 3, 4};
  DLManagedTensorVersioned* tensor = gk::to_dlpack(upload(values, {2, 2}));
  const Tensor& seen = *reinterpret_cast<Tensor*>(tensor);
  EXPECT_EQ(seen.device[0], GetParam() == "cpu" ? 1 : 2);
  const gk::Buffer back = gk::from_dlpack(context, tensor);
  EXPECT_EQ(back.data(), seen.data);
  EXPECT_EQ(download<float>(back), values);
}

TEST_P(Exchange, TheDeleterRunsOnceAfterTheLastViewAndNeverAfterAFailure) {
  std::vector<float> values{1, 2, 3};
  std::int64_t extent = 2;
  int deletions = 0;
  Tensor tensor;
  tensor.deletions = &deletions;
  tensor.data = values.data();
  tensor.byte_offset = sizeof(float);
  tensor.shape = &extent;
  tensor.flags = 1;
  const auto refused = [&](gk_status status, const char* words, void (*spoil)(Tensor&),
                           void* stream = nullptr) {
    Tensor spoilt = tensor;
    spoil(spoilt);
    return fails(status, words, [&] { (void)gk::from_dlpack(context, spoilt.get(), stream); });
  };
  EXPECT_TRUE(refused(GK_ERROR_INVALID_ARGUMENT, "version 2", [](Tensor& t) { t.version[0] = 2; }));
  EXPECT_TRUE(refused(GK_ERROR_INVALID_ARGUMENT, "device type is 10", [](Tensor& t) { t.device[0] = 10; }));
  EXPECT_TRUE(refused(GK_ERROR_UNSUPPORTED_TYPE, "4 lanes", [](Tensor& t) { t.lanes = 4; }));
  EXPECT_TRUE(refused(
      GK_ERROR_INVALID_ARGUMENT, "on the host", [](Tensor& /*t*/) {}, &extent));
  {
    const gk::Buffer view = gk::from_dlpack(context, tensor.get()).view(sizeof(float), GK_FLOAT32, {1});
    EXPECT_EQ(download<float>(view), std::vector<float>{3});
    EXPECT_TRUE(view.read_only());
    EXPECT_TRUE(
        fails(GK_ERROR_INVALID_ARGUMENT, "read-only", [&] { upload<float>({0}, {1}).copy_to(view); }));
    EXPECT_EQ(deletions, 0);
  }
  EXPECT_EQ(deletions, 1);
}

TEST_P(Exchange, ASharedBufferIsWrittenInOneContextAndReadInTheOther) {
  const std::vector<float> values{5, 6};
  const gk::Buffer buffer = upload<float>({0, 0}, {2});
  const gk::Context other(GetParam());
  gk::Buffer::wrap(other, values.data(), {2}).copy_to(gk::share(buffer, other));
  EXPECT_EQ(download<float>(buffer), values);
}

TEST_P(Exchange, AnEventIsDoneOnceALaterOneIs) {
  const gk::Context other(GetParam());
  const gk::Event start(context);
  gk::wait(other, start);
  const gk::Event end(other);
  end.synchronize();
  EXPECT_TRUE(start.done());
  EXPECT_GE(end.seconds_since(start), 0);
}

TEST_P(Exchange, ANullStreamIsRefused) {
  EXPECT_TRUE(
      fails(GK_ERROR_INVALID_ARGUMENT, "cudaStreamLegacy", [&] { gk::wait_stream(context, nullptr); }));
  EXPECT_TRUE(
      fails(GK_ERROR_INVALID_ARGUMENT, "cudaStreamLegacy", [&] { gk::hold_stream(context, nullptr); }));
}

}  // namespace
