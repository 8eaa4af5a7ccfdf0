#include "storage/packed_result.h"

#include <google/protobuf/arena.h>

#include "common/wire_fields.h"
#include "storage/roofline_store.h"

namespace benchd::storage {
namespace {

bool is_stored_apart(int field) {
  return field == v1::Result::kSamplesFieldNumber || field == v1::Result::kTraceFieldNumber ||
         field == v1::Result::kTimelineFieldNumber;
}

// A trace is hundreds of small maps, which an arena frees at one stroke.
bool are_sound_samples(const std::string& bytes) {
  google::protobuf::ArenaOptions options;
  options.start_block_size = options.max_block_size = std::size_t{32} << 10;
  google::protobuf::Arena arena(options);
  return google::protobuf::Arena::CreateMessage<v1::Result>(&arena)->ParseFromString(bytes);
}

}  // namespace

PackedResult pack_result(v1::Result result) {
  v1::Result samples;
  samples.set_allocated_samples(result.release_samples());
  samples.set_allocated_trace(result.release_trace());
  samples.set_allocated_timeline(result.release_timeline());
  result.clear_roofline();
  std::string record = result.SerializeAsString();
  return {.result = std::move(result),
          .record = std::move(record),
          .samples = samples.SerializeAsString()};
}

std::optional<PackedResult> pack_serialised_result(std::string_view bytes) {
  std::optional<PackedResult> packed(std::in_place);
  const std::size_t sorted = visit_wire_fields(bytes, [&](int number, std::string_view field) {
    if (number != v1::Result::kRooflineFieldNumber) {
      (is_stored_apart(number) ? packed->samples : packed->record) += field;
    }
    return true;
  });
  if (sorted != bytes.size() || !packed->result.ParseFromString(packed->record) ||
      !are_sound_samples(packed->samples)) {
    return std::nullopt;
  }
  return packed;
}

std::int64_t append_packed(Connection& connection, const PackedResult& packed, Outline& outline) {
  const v1::Result& result = packed.result;
  const std::int64_t seq =
      append_to_log(connection, "result", result.id(), result.node_id(), blob_of(packed.record));
  execute(connection, "INSERT INTO results (seq, job_id, request_id) VALUES (?, ?, ?)",
          {seq, result.job_id(), result.request_id()});
  if (!packed.samples.empty()) {
    execute(connection, "INSERT INTO result_samples (seq, record) VALUES (?, ?)",
            {seq, blob_of(packed.samples)});
  }
  index_result(connection, seq, result, outline);
  index_ceiling_probe(connection, result);
  return seq;
}

}  // namespace benchd::storage
