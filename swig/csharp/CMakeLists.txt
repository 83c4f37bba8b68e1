include(../managed.cmake)
# gk reports errors and passes text in its own way, so SWIG's callbacks into .NET are left out.
gk_add_managed_binding(csharp -namespace Gk -dllimport gk_csharp -DSWIG_CSHARP_NO_EXCEPTION_HELPER
                       -DSWIG_CSHARP_NO_STRING_HELPER)
