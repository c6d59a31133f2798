// A program for the library in lookalike.c.
long shmem_init(long a, long b, long c, long d, long e, long f);
long shmalloc(long pool, long bytes);

int main(void) {
  return shmem_init(1, 2, 4, 8, 16, 32) == 63 && shmalloc(1 << 30, 2) == (1 << 30) + 2 ? 0 : 1;
}
