// What linalg.h and sparse.h add to language.i.

%gk_handle(gk_factors)
%gk_handle(gk_sparse)
%gk_handle(gk_krylov)

%gk_result(double* residual, double, PyFloat_FromDouble(*$1))

%typemap(in) const gk_matmul_options* (gk_matmul_options options) {
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  if (!PyArg_ParseTuple($input, "p", &options.allow_tf32)) SWIG_fail;
  $1 = &options;
}

%typemap(in) const gk_krylov_options* (gk_krylov_options options) {
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  if (!PyArg_ParseTuple($input, "i", &options.restart)) SWIG_fail;
  $1 = &options;
}
