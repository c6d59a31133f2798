/* Labels a program's memory for wmpredict. C99 or C++; there is no library to link, except -ldl before
 * glibc 2.34.
 *
 *   wm_scope_begin("solver");
 *   field = malloc(bytes);
 *   wm_scope_end("solver");
 *
 * Without the tracer, a call costs a load and a branch. Define WMPREDICT_DISABLE to compile them away.
 * Names are copied, and cut to 95 bytes. Every call is thread-safe, and leaves errno alone. */
#ifndef WMPREDICT_SCOPES_H
#define WMPREDICT_SCOPES_H

#include <stddef.h>
#include <stdint.h>

/* ---- The way to the tracer. scopes.f90 repeats it, and programs keep it once built, so it never changes. */

enum wm_request_ {
  WM_SCOPE_BEGIN_ = 1,
  WM_SCOPE_END_,
  WM_TYPE_BEGIN_,
  WM_TYPE_END_,
  WM_POOL_ALLOC_,
  WM_POOL_FREE_,
  WM_POOL_CLEAR_,
  WM_PHASE_,
  WM_PARAMETER_
};

/* The name ends at a NUL or after `length` bytes. */
typedef void wm_entry_(int request, const char* name, size_t length, void* block, size_t bytes, double value);

#ifdef __cplusplus
#define WM_INLINE_ inline
#define WM_NULL_ nullptr
#else
#define WM_INLINE_ static inline
#define WM_NULL_ NULL
#endif

#if defined(__linux__) && !defined(WMPREDICT_DISABLE)
#include <dlfcn.h>
#include <errno.h>

/* A weak symbol would be bound to null when a program is linked without PIE. */
WM_INLINE_ wm_entry_* wm_tracer_(void) {
  static uintptr_t known = 1; /* Not looked up yet. */
  uintptr_t entry = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (__builtin_expect(entry == 0, 1)) return WM_NULL_;
  if (entry == 1) {
    const int saved = errno;
    entry = (uintptr_t)dlsym(WM_NULL_, "wmpredict_annotate_v1");
    if (entry == 0) dlerror();
    errno = saved;
    __atomic_store_n(&known, entry, __ATOMIC_RELAXED);
  }
  return (wm_entry_*)entry;
}
#else
WM_INLINE_ wm_entry_* wm_tracer_(void) { return WM_NULL_; }
#endif

#define WM_TELL_(request, name, block, bytes, value) \
  wm_entry_* const tracer = wm_tracer_();            \
  if (tracer) tracer(request, name, (size_t)-1, block, bytes, value)

/* ---- The interface */

/* What this thread allocates until the matching end belongs to the scope, whoever frees it. Scopes nest.
 * A null name ends the innermost scope. A mismatched end gives a warning when the trace is written. */
WM_INLINE_ void wm_scope_begin(const char* name) { WM_TELL_(WM_SCOPE_BEGIN_, name, WM_NULL_, 0, 0); }
WM_INLINE_ void wm_scope_end(const char* name) { WM_TELL_(WM_SCOPE_END_, name, WM_NULL_, 0, 0); }

/* The same for an object type, whose bytes are summed over all scopes. */
WM_INLINE_ void wm_type_begin(const char* name) { WM_TELL_(WM_TYPE_BEGIN_, name, WM_NULL_, 0, 0); }
WM_INLINE_ void wm_type_end(const char* name) { WM_TELL_(WM_TYPE_END_, name, WM_NULL_, 0, 0); }

/* Blocks of the program's own allocator. They are counted apart from the heap, which already holds the
 * pool. `type` may be null. wm_pool_clear frees every block that starts in a range. */
WM_INLINE_ void wm_pool_alloc(void* block, size_t bytes, const char* type) {
  WM_TELL_(WM_POOL_ALLOC_, type, block, bytes, 0);
}
WM_INLINE_ void wm_pool_free(void* block) { WM_TELL_(WM_POOL_FREE_, WM_NULL_, block, 0, 0); }
WM_INLINE_ void wm_pool_clear(void* begin, size_t bytes) {
  WM_TELL_(WM_POOL_CLEAR_, WM_NULL_, begin, bytes, 0);
}

/* The whole process is in this phase until the next one starts. A null name ends it. */
WM_INLINE_ void wm_phase(const char* name) { WM_TELL_(WM_PHASE_, name, WM_NULL_, 0, 0); }

/* As `wmpredict trace --param NAME=VALUE`. One rank is enough, and the last value counts. */
WM_INLINE_ void wm_parameter(const char* name, double value) {
  WM_TELL_(WM_PARAMETER_, name, WM_NULL_, 0, value);
}

#ifdef __cplusplus
namespace wmpredict {

/* A scope that lasts as long as the object: `const wmpredict::Scope scope("solver");` */
class Scope {
 public:
  explicit Scope(const char* name) { wm_scope_begin(name); }
  ~Scope() { wm_scope_end(nullptr); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
};

class ObjectType {
 public:
  explicit ObjectType(const char* name) { wm_type_begin(name); }
  ~ObjectType() { wm_type_end(nullptr); }
  ObjectType(const ObjectType&) = delete;
  ObjectType& operator=(const ObjectType&) = delete;
};

} /* namespace wmpredict */
#endif

#undef WM_TELL_
#undef WM_INLINE_
#undef WM_NULL_

#endif
