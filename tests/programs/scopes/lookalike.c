// A library that has nothing to do with OpenSHMEM, but shares two of its names.
long shmem_init(long a, long b, long c, long d, long e, long f) { return a + b + c + d + e + f; }
long shmalloc(long pool, long bytes) { return pool + bytes; }
