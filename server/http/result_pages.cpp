#include "server/http/result_pages.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "common/json_writer.h"
#include "server/analysis/roofline.h"
#include "server/service/result_filter.h"
#include "storage/result_records.h"
#include "storage/storage.h"

namespace benchd::server::http {
namespace {

bool decides_placement(int number, std::string_view field) {
  return number == v1::Result::kDeviceFieldNumber || number == v1::Result::kTimingFieldNumber ||
         number == v1::Result::kWorkFieldNumber ||
         (number == v1::Result::kParamsFieldNumber &&
          field.find("precision") != std::string_view::npos);
}

// Adds the roofline field among the others, having decoded only those that it depends on.
void place_record(std::string& record, Placer& placer) {
  using WireFormat = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(record.data()),
                                               static_cast<int>(record.size()));
  std::string deciding;
  std::size_t start = 0;
  for (std::uint32_t tag = input.ReadTag();
       WireFormat::GetTagFieldNumber(tag) < v1::Result::kRooflineFieldNumber && tag != 0 &&
       WireFormat::SkipField(&input, tag);
       tag = input.ReadTag()) {
    const auto end = static_cast<std::size_t>(input.CurrentPosition());
    const std::string_view field = std::string_view(record).substr(start, end - start);
    if (decides_placement(WireFormat::GetTagFieldNumber(tag), field)) {
      deciding += field;
    }
    start = end;
  }
  v1::Result part = storage::decode_record(deciding);
  placer.place(part);
  if (part.has_roofline()) {
    v1::Result addition;
    addition.set_allocated_roofline(part.release_roofline());
    record.insert(start, addition.SerializeAsString());
  }
}

}  // namespace

void send_results_json(const Call& call) {
  auto& request = call.input_as<v1::QueryResultsRequest>();
  *request.mutable_filter() = resolve_filter(call.storage.results, request.filter());
  storage::RecordPage page =
      storage::find_records(call.storage.database, request, possible_spellings);
  Placer placer(call.storage.rooflines);
  std::string json = R"({"results":[)";
  constexpr std::size_t usual_result_bytes = 2500;
  json.reserve(page.records.size() * usual_result_bytes);
  std::string_view separator;
  for (std::string& record : page.records) {
    json += separator;
    separator = ",";
    place_record(record, placer);
    if (!append_json_of_bytes(json, *v1::Result::descriptor(), record)) {
      v1::Result result = storage::decode_record(record);
      result.clear_roofline();
      placer.place(result);
      append_json(json, result);
    }
  }
  json += R"(],"next_page_token":)" + json_string(page.next_page_token) + "}\n";
  call.responder.send(json_response(std::move(json)));
}

}  // namespace benchd::server::http
