#include "common/json_writer.h"

#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/message_differencer.h>

#include <limits>
#include <random>

#include "benchd/v1/job.pb.h"
#include "benchd/v1/worker.pb.h"
#include "common/error.h"
#include "common/json.h"

namespace benchd {
namespace {

using google::protobuf::FieldDescriptor;

// Sets some of a message's fields, at every depth, to awkward values.
class AwkwardValues {
 public:
  void fill(google::protobuf::Message& message) {
    if (auto* time = dynamic_cast<google::protobuf::Timestamp*>(&message)) {
      time->set_seconds(any<int>({0, -1, 1'800'000'000}));
      time->set_nanos(any<int>({0, 1, 5000, 250'000'000}));
      return;
    }
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    for (int i = 0; i < type.field_count(); ++i) {
      for (int count = any<int>({0, 1, 1, 3}); count > 0; --count) {
        add(message, *type.field(i));
      }
    }
  }

 private:
  template <typename Value>
  Value any(const std::vector<Value>& values) {
    return values[random_() % values.size()];
  }

  void add(google::protobuf::Message& message, const FieldDescriptor& field) {
    using Fields = google::protobuf::Reflection;
    using Real = std::numeric_limits<double>;
    const Fields& fields = *message.GetReflection();
    const auto put = [&](auto set, auto append, auto value) {
      (fields.*(field.is_repeated() ? append : set))(&message, &field, std::move(value));
    };
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        fill(*(field.is_repeated() ? fields.AddMessage(&message, &field)
                                   : fields.MutableMessage(&message, &field)));
        break;
      case FieldDescriptor::CPPTYPE_STRING:
        put(&Fields::SetString, &Fields::AddString,
            any<std::string>(
                {"", "plain", "a,", "\"\\", "<b>\n\x1b[0m", "é\u2028😀", std::string(200, 'x')}));
        break;
      case FieldDescriptor::CPPTYPE_DOUBLE:
        put(&Fields::SetDouble, &Fields::AddDouble,
            any<double>({0, -1, 0.1 + 0.2, 1e22, -Real::min(), Real::max(), Real::infinity(),
                         -Real::infinity(), Real::quiet_NaN()}));
        break;
      case FieldDescriptor::CPPTYPE_INT32:
        put(&Fields::SetInt32, &Fields::AddInt32, any<int>({0, -7, 300}));
        break;
      case FieldDescriptor::CPPTYPE_UINT32:
        put(&Fields::SetUInt32, &Fields::AddUInt32, any<std::uint32_t>({0, 1, ~0U}));
        break;
      case FieldDescriptor::CPPTYPE_UINT64:
        put(&Fields::SetUInt64, &Fields::AddUInt64, any<std::uint64_t>({0, 1, ~0ULL}));
        break;
      case FieldDescriptor::CPPTYPE_ENUM:
        put(&Fields::SetEnumValue, &Fields::AddEnumValue, any<int>({0, 1, 2, 99}));
        break;
      default:
        put(&Fields::SetBool, &Fields::AddBool, any<int>({0, 1}) == 1);
    }
  }

  std::mt19937 random_{1};
};

std::string written(const google::protobuf::Message& message) {
  std::string json;
  append_json(json, message);
  return json;
}

TEST(JsonWriter, AgreesWithProtobufsOwnPrinter) {
  AwkwardValues values;
  const std::vector<const google::protobuf::Message*> types{
      &v1::Result::default_instance(), &v1::JobEvent::default_instance(),
      &v1::Job::default_instance(), &v1::Device::default_instance(),
      &v1::Workload::default_instance()};
  for (std::size_t round = 0; round < 200; ++round) {
    const std::unique_ptr<google::protobuf::Message> drawn(types[round % types.size()]->New());
    values.fill(*drawn);
    // Parsing leaves a map with one entry for each key.
    const std::unique_ptr<google::protobuf::Message> message(drawn->New());
    ASSERT_TRUE(message->ParseFromString(drawn->SerializeAsString()));
    google::protobuf::Struct ours;
    google::protobuf::Struct theirs;
    parse_json(written(*message), ours);
    parse_json(to_json_line(*message), theirs);
    std::string differences;
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&differences);
    ASSERT_TRUE(differencer.Compare(ours, theirs)) << differences;
  }
}

TEST(JsonWriter, FieldsOfANewerPeerAreLeftOut) {
  v1::Samples samples;
  samples.add_seconds(0.5);
  v1::Samples::GetReflection()->MutableUnknownFields(&samples)->AddVarint(2, 7);
  EXPECT_EQ(written(samples), R"({"seconds":[0.5]})");
}

TEST(JsonWriter, BytesThatAreCutShortOrOutOfOrderAreDeclined) {
  v1::Result result;
  result.mutable_samples()->add_seconds(0.5);
  const std::string bytes = result.SerializeAsString();
  std::string json;
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_FALSE(append_json_of_bytes(json, *v1::Result::descriptor(), bytes.substr(0, size)));
  }
  EXPECT_FALSE(append_json_of_bytes(json, *v1::Result::descriptor(), bytes + bytes));
  EXPECT_TRUE(append_json_of_bytes(json, *v1::Result::descriptor(), bytes));
  EXPECT_EQ(json, written(result));
}

TEST(JsonWriter, ATypeThatItDoesNotKnowIsAnError) {
  EXPECT_THROW(written(v1::WorkerEvent()), Error);
}

}  // namespace
}  // namespace benchd
