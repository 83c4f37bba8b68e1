/* The part of DLPack's binary interface that gk uses. It is C, because the Python module needs it too. */
#ifndef GK_DLPACK_ABI_H
#define GK_DLPACK_ABI_H

#include <stdint.h>

enum { DL_MAJOR_VERSION = 1 };
enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

struct DLTensor {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t type_code;
  uint8_t bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides; /* In elements. Before version 1.2, null means C order. */
  uint64_t byte_offset;
};

/* Before version 1.0. */
struct DLManagedTensor {
  struct DLTensor tensor;
  void* manager;
  void (*deleter)(struct DLManagedTensor*);
};

struct DLManagedTensorVersioned {
  uint32_t major_version;
  uint32_t minor_version;
  void* manager;
  void (*deleter)(struct DLManagedTensorVersioned*);
  uint64_t flags;
  struct DLTensor tensor;
};

#endif
