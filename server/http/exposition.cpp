#include "server/http/exposition.h"

#include <fmt/format.h>

#include <iterator>

#include "server/text.h"

namespace benchd::server::http {
namespace {

std::string label_value(const std::string& text) {
  std::string escaped;
  for (const char letter : excerpt(text, Exposition::max_label_bytes)) {
    if (letter == '\n') {
      escaped += "\\n";
    } else if (letter == '"' || letter == '\\') {
      escaped += {'\\', letter};
    } else {
      // The format has no escape for the other control characters.
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return escaped;
}

std::string labels_text(const Labels& labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    text += fmt::format("{}{}=\"{}\"", text.empty() ? '{' : ',', name, label_value(value));
  }
  return text.empty() ? text : text + '}';
}

}  // namespace

void Exposition::add(const Metric& metric, const Labels& labels, double value) {
  Samples& samples = by_name_[metric.name];
  samples.help = metric.help;
  if (samples.by_labels.size() >= max_samples_per_metric ||
      !samples.by_labels.emplace(labels_text(labels), value).second) {
    ++left_out_;
  }
}

std::string Exposition::text() const {
  std::string text;
  for (const auto& [name, samples] : by_name_) {
    fmt::format_to(std::back_inserter(text), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, samples.help,
                   name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& [labels, value] : samples.by_labels) {
      fmt::format_to(std::back_inserter(text), "{}{} {}\n", name, labels, value);
    }
  }
  return text;
}

}  // namespace benchd::server::http
