// Writes an OTF2 archive with memory metrics laid out as Score-P does:
//
//   scorep_archive DIRECTORY RANKS [rusage]
//
// The last rank's heap peaks at (64 / RANKS + 2) MiB, and its resident set 10 MiB above that.
#include <otf2/otf2.h>
#include <stdlib.h>

enum { kMiB = 1 << 20, kRanksPerNode = 4 };
enum { kNoName, kHostName, kMpiName, kCyclesName, kRssName, kBytes, kStringCount };
enum { kHost, kMpi, kCycles, kRss };                          // metric members
enum { kHostClass, kMpiClass, kUsageClass, kFirstInstance };  // metrics
enum { kThread, kHostLocation, kMpiLocation, kLocationsPerRank };

static OTF2_FlushType flush(void* data, OTF2_FileType type, OTF2_LocationRef location, void* caller,
                            bool last) {
  (void)data, (void)type, (void)location, (void)caller, (void)last;
  return OTF2_FLUSH;
}

static void write_sample(OTF2_EvtWriter* writer, uint64_t time, OTF2_MetricRef metric, uint8_t count,
                         uint64_t last) {
  const OTF2_Type types[] = {OTF2_TYPE_UINT64, OTF2_TYPE_UINT64};
  OTF2_MetricValue values[] = {{.unsigned_int = 1ULL << 50}, {.unsigned_int = 0}};
  values[count - 1].unsigned_int = last;
  OTF2_EvtWriter_Metric(writer, NULL, time, metric, count, types, values);
}

static void write_events(OTF2_Archive* archive, int rank, uint64_t host_bytes, bool with_usage) {
  OTF2_EvtWriter* writers[kLocationsPerRank];
  for (int i = 0; i < kLocationsPerRank; ++i)
    writers[i] = OTF2_Archive_GetEvtWriter(archive, rank * kLocationsPerRank + i);
  const OTF2_MetricRef host = kFirstInstance + 2 * rank;
  // The two allocators peak at different times.
  write_sample(writers[kMpiLocation], 1, host + 1, 1, 2 * kMiB);
  write_sample(writers[kHostLocation], 2, host, 1, host_bytes);
  write_sample(writers[kHostLocation], 3, host, 1, 0);
  write_sample(writers[kMpiLocation], 4, host + 1, 1, 3 * kMiB);
  if (with_usage) write_sample(writers[kThread], 5, kUsageClass, 2, (host_bytes + 12 * kMiB) / 1024);
  for (int i = 0; i < kLocationsPerRank; ++i) OTF2_Archive_CloseEvtWriter(archive, writers[i]);
}

static void write_metric_definitions(OTF2_GlobalDefWriter* writer, bool with_usage) {
  for (int member = kHost; member <= (with_usage ? kRss : kCycles); ++member) {
    OTF2_GlobalDefWriter_WriteMetricMember(
        writer, member, kHostName + member, kNoName, OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ABSOLUTE_NEXT,
        OTF2_TYPE_UINT64, member == kRss ? OTF2_BASE_BINARY : OTF2_BASE_DECIMAL, member == kRss ? 10 : 0,
        member == kCycles ? kNoName : kBytes);
  }
  const OTF2_MetricMemberRef members[] = {kHost, kMpi, kCycles, kRss};
  for (int metric = kHostClass; metric <= kUsageClass; ++metric) {
    OTF2_GlobalDefWriter_WriteMetricClass(writer, metric, metric == kUsageClass && with_usage ? 2 : 1,
                                          &members[metric], OTF2_METRIC_ASYNCHRONOUS,
                                          OTF2_RECORDER_KIND_ABSTRACT);
  }
}

static void write_definitions(OTF2_GlobalDefWriter* writer, int ranks, bool with_usage) {
  const char* strings[] = {"", "Host Memory", "MPI Memory", "PAPI_TOT_CYC", "ru_maxrss", "Bytes"};
  OTF2_GlobalDefWriter_WriteClockProperties(writer, 1, 0, 6, OTF2_UNDEFINED_TIMESTAMP);
  for (int i = 0; i < kStringCount; ++i) OTF2_GlobalDefWriter_WriteString(writer, i, strings[i]);
  write_metric_definitions(writer, with_usage);
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank % kRanksPerNode == 0)
      OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, rank / kRanksPerNode, kNoName, kNoName,
                                               OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, kNoName, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                            rank / kRanksPerNode, OTF2_UNDEFINED_LOCATION_GROUP);
    for (int i = 0; i < kLocationsPerRank; ++i) {
      const OTF2_LocationRef location = rank * kLocationsPerRank + i;
      OTF2_GlobalDefWriter_WriteLocation(
          writer, location, kNoName, i == kThread ? OTF2_LOCATION_TYPE_CPU_THREAD : OTF2_LOCATION_TYPE_METRIC,
          i == kThread ? with_usage : 2, rank);
      if (i != kThread)
        OTF2_GlobalDefWriter_WriteMetricInstance(writer, kFirstInstance + 2 * rank + i - 1, i - 1, location,
                                                 OTF2_SCOPE_LOCATION_GROUP, rank);
    }
  }
}

int main(int count, char** arguments) {
  if (count < 3) return 2;
  const int ranks = (int)strtol(arguments[2], NULL, 10);
  OTF2_Archive* archive = OTF2_Archive_Open(arguments[1], "traces", OTF2_FILEMODE_WRITE, kMiB, kMiB,
                                            OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  const OTF2_FlushCallbacks callbacks = {flush, NULL};
  OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive);
  OTF2_Archive_OpenEvtFiles(archive);
  for (int rank = 0; rank < ranks; ++rank)
    write_events(archive, rank, rank == ranks - 1 ? 64 * kMiB / ranks : kMiB, count > 3);
  OTF2_Archive_CloseEvtFiles(archive);
  write_definitions(OTF2_Archive_GetGlobalDefWriter(archive), ranks, count > 3);
  return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
