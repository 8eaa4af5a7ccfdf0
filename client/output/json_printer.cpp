#include <google/protobuf/wrappers.pb.h>

#include "client/output/printer.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

// Writes an object of lists as their items arrive. The object is closed by `finish` alone, so
// that output cut short by an error is not valid JSON.
class JsonObject {
 public:
  explicit JsonObject(std::ostream& stream) : stream_(stream) {}

  template <typename Items>
  JsonObject& list(std::string_view name, const Items& items) {
    open_list(name);
    for (const auto& item : items) {
      add_item(item);
    }
    return close_list();
  }

  template <typename Item>
  JsonObject& paged_list(std::string_view name, Listing<Item>& items) {
    open_list(name);
    items.for_each([&](const Item& item) { add_item(item); });
    return close_list();
  }

  JsonObject& text(std::string_view name, const std::string& value) {
    google::protobuf::StringValue message;
    message.set_value(value);
    open_field(name);
    write_indented(message, "");
    return *this;
  }

  void finish() { stream_ << "\n}\n"; }

 private:
  void open_field(std::string_view name) {
    stream_ << (std::exchange(has_fields_, true) ? ",\n \"" : "{\n \"") << name << "\": ";
  }

  void open_list(std::string_view name) {
    open_field(name);
    stream_ << '[';
    has_items_ = false;
  }

  void add_item(const google::protobuf::Message& item) {
    stream_ << (std::exchange(has_items_, true) ? ",\n  " : "\n  ");
    write_indented(item, "  ");
  }

  JsonObject& close_list() {
    stream_ << (has_items_ ? "\n ]" : "]");
    return *this;
  }

  void write_indented(const google::protobuf::Message& message, std::string_view indent) {
    const std::string json = to_indented_json(message);
    std::string_view rest = std::string_view(json).substr(0, json.find_last_not_of('\n') + 1);
    for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;) {
      stream_ << rest.substr(0, end + 1) << indent;
      rest.remove_prefix(end + 1);
    }
    stream_ << rest;
  }

  std::ostream& stream_;
  bool has_fields_ = false;
  bool has_items_ = false;
};

class JsonPrinter final : public Printer {
 public:
  explicit JsonPrinter(std::ostream& stream) : stream_(stream) {}

  void submitted(const Report& report) override { summary(report, {}); }

  void summary(const Report& report, const Catalogue& /*catalogue*/) override {
    JsonObject object(stream_);
    object.list("jobs", report.jobs).list("results", report.results);
    if (report.failures) {
      object.list("failures", *report.failures);
    }
    object.finish();
  }

  void details(const Report& report, const std::string& log,
               const Catalogue& /*catalogue*/) override {
    JsonObject(stream_)
        .list("jobs", report.jobs)
        .list("results", report.results)
        .text("log", log)
        .finish();
  }

  void jobs(Listing<v1::Job>& jobs, const Catalogue& /*catalogue*/) override {
    JsonObject(stream_).paged_list("jobs", jobs).finish();
  }

  void results(Listing<v1::Result>& results, const Catalogue& /*catalogue*/) override {
    JsonObject(stream_).paged_list("results", results).finish();
  }

  void devices(const v1::ListDevicesResponse& devices) override {
    stream_ << to_indented_json(devices);
  }

  void workloads(std::span<const v1::Workload> workloads) override {
    JsonObject(stream_).list("workloads", workloads).finish();
  }

  void artifacts(std::span<const v1::Artifact> artifacts) override {
    JsonObject(stream_).list("artifacts", artifacts).finish();
  }

 private:
  std::ostream& stream_;
};

}  // namespace

std::unique_ptr<Printer> make_json_printer(Console& console) {
  return std::make_unique<JsonPrinter>(console.raw());
}

}  // namespace benchd::client
