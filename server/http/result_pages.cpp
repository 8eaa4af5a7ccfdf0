#include "server/http/result_pages.h"

#include "common/json_writer.h"
#include "common/wire_fields.h"
#include "server/analysis/roofline.h"
#include "server/service/result_filter.h"
#include "storage/result_records.h"
#include "storage/storage.h"

namespace benchd::server::http {
namespace {

bool decides_placement(int number, std::string_view field) {
  return number == v1::Result::kNodeFieldNumber || number == v1::Result::kNodeIdFieldNumber ||
         number == v1::Result::kDeviceFieldNumber || number == v1::Result::kTimingFieldNumber ||
         number == v1::Result::kWorkFieldNumber ||
         (number == v1::Result::kParamsFieldNumber &&
          field.find("precision") != std::string_view::npos);
}

// Adds the roofline field among the others, having decoded only those that it depends on.
class RecordPlacer {
 public:
  explicit RecordPlacer(Placer& placer) : placer_(placer) {}

  void place(std::string& record) {
    const std::size_t position = gather_deciding(record);
    if (!part_.ParseFromString(deciding_)) {
      storage::fail_on_damaged_record();
    }
    placer_.place(part_);
    if (part_.has_roofline()) {
      addition_.mutable_roofline()->Swap(part_.mutable_roofline());
      record.insert(position, addition_.SerializeAsString());
    }
  }

 private:
  // Returns where the roofline field belongs.
  std::size_t gather_deciding(std::string_view record) {
    deciding_.clear();
    return visit_wire_fields(record, [this](int number, std::string_view field) {
      if (decides_placement(number, field)) {
        deciding_ += field;
      }
      return number < v1::Result::kRooflineFieldNumber;
    });
  }

  Placer& placer_;
  // These serve every record, since making a Result takes longer than placing one.
  std::string deciding_;
  v1::Result part_;
  v1::Result addition_;
};

}  // namespace

void send_results_json(const Call& call) {
  auto& request = call.input_as<v1::QueryResultsRequest>();
  *request.mutable_filter() = resolve_filter(call.storage.results, request.filter());
  storage::RecordPage page =
      storage::find_records(call.storage.database, request, possible_spellings);
  Placer placer(call.storage.rooflines);
  RecordPlacer record_placer(placer);
  std::string json = R"({"results":[)";
  constexpr std::size_t usual_result_bytes = 2500;
  json.reserve(page.records.size() * usual_result_bytes);
  std::string_view separator;
  for (std::string& record : page.records) {
    json += separator;
    separator = ",";
    record_placer.place(record);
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
