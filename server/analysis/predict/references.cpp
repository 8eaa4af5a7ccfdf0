#include "server/analysis/predict/references.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <fstream>
#include <set>
#include <sstream>

#include "common/error.h"
#include "common/model/json.h"
#include "common/text/words.h"

namespace benchd::server::predict {
namespace {

// Any product or quotient of a few such figures is finite.
bool is_figure(double value) { return value >= 1e-30 && value <= 1e30; }

// Empty if there is none.
std::string fault_of(const v1::DeviceReference& reference) {
  const auto is_absent_or_figure = [](double value) { return value == 0 || is_figure(value); };
  if (reference.kind() != v1::DEVICE_KIND_CPU && reference.kind() != v1::DEVICE_KIND_GPU) {
    return "kind must be DEVICE_KIND_CPU or DEVICE_KIND_GPU";
  }
  if (reference.origin() != v1::REFERENCE_ORIGIN_MEASURED &&
      reference.origin() != v1::REFERENCE_ORIGIN_DATA_SHEET) {
    return "origin must be REFERENCE_ORIGIN_MEASURED or REFERENCE_ORIGIN_DATA_SHEET";
  }
  if (reference.method().empty()) {
    return "method must say where its figures come from";
  }
  if (reference.ceilings().empty() ||
      !std::ranges::all_of(reference.ceilings(), [](const v1::ComputeCeiling& one) {
        return !one.precision().empty() && is_figure(one.flops_per_s());
      })) {
    return "it needs ceilings, each with a precision and flops_per_s above 0";
  }
  if (std::ranges::count(reference.bandwidths(), v1::MEMORY_LEVEL_MAIN,
                         &v1::BandwidthCeiling::level) != 1 ||
      !std::ranges::all_of(reference.bandwidths(), is_figure, &v1::BandwidthCeiling::bytes_per_s)) {
    return "it needs bandwidths, one of them of MEMORY_LEVEL_MAIN, each with bytes_per_s above 0";
  }
  if (!is_absent_or_figure(reference.launch_s()) ||
      !is_absent_or_figure(reference.busy_power_w()) ||
      !is_absent_or_figure(reference.idle_power_w())) {
    return "launch_s, busy_power_w and idle_power_w must be above 0";
  }
  for (const v1::ReferenceRun& run : reference.runs()) {
    if (!is_figure(run.median_s()) || !is_figure(run.operations()) || !is_figure(run.bytes()) ||
        !is_absent_or_figure(run.useful_work()) || !is_absent_or_figure(run.power_w())) {
      return fmt::format(
          "a run of '{:.80}' needs median_s, operations and bytes, and no figure "
          "below 0",
          run.workload());
    }
  }
  return "";
}

void put_nearest_level_first(v1::DeviceReference& reference) {
  auto& levels = *reference.mutable_bandwidths();
  std::stable_sort(levels.pointer_begin(), levels.pointer_end(), [](const auto* a, const auto* b) {
    return std::pair(a->level() == v1::MEMORY_LEVEL_MAIN, a->level()) <
           std::pair(b->level() == v1::MEMORY_LEVEL_MAIN, b->level());
  });
}

template <typename List, typename Key>
void add_missing(List& list, const List& more, const Key& key_of) {
  std::set<decltype(key_of(*list.begin()))> taken;
  std::ranges::transform(list, std::inserter(taken, taken.end()), key_of);
  for (const auto& one : more) {
    if (taken.insert(key_of(one)).second) {
      *list.Add() = one;
    }
  }
}

// A data sheet never mixes with what was measured, which could then not be labelled.
void fill_gaps(v1::DeviceReference& known, const v1::DeviceReference& more) {
  if (more.origin() == v1::REFERENCE_ORIGIN_DATA_SHEET) {
    return;
  }
  if (known.origin() == v1::REFERENCE_ORIGIN_DATA_SHEET) {
    known = more;
    return;
  }
  add_missing(*known.mutable_ceilings(), more.ceilings(),
              [](const auto& one) { return std::pair(one.unit(), one.precision()); });
  add_missing(*known.mutable_bandwidths(), more.bandwidths(),
              [](const auto& one) { return one.level(); });
  put_nearest_level_first(known);
  add_missing(*known.mutable_runs(), more.runs(),
              [](const auto& one) { return std::pair(one.problem_key(), one.variant()); });
  if (more.has_launch_s() && (!known.has_launch_s() || more.launch_s() < known.launch_s())) {
    known.set_launch_s(more.launch_s());
  }
  v1::DeviceReference merged = more;
  merged.clear_ceilings();
  merged.clear_bandwidths();
  merged.clear_runs();
  merged.MergeFrom(known);
  known = std::move(merged);
}

std::vector<std::string> names_holding(const std::string& text,
                                       const std::vector<std::string>& names) {
  std::vector<std::string> found;
  std::ranges::copy_if(names, std::back_inserter(found),
                       [&](const std::string& name) { return boost::icontains(name, text); });
  if (found.empty()) {
    fail(ErrorKind::not_found,
         "no model has '{:.80}' in its name; {}. A device here counts once it has a roofline", text,
         names.empty() ? "there is none" : fmt::format("there are: {}", fmt::join(names, "; ")));
  }
  return found;
}

}  // namespace

v1::DeviceReference checked_reference(v1::DeviceReference reference) {
  if (reference.model().empty()) {
    fail(ErrorKind::invalid_input, "a reference must name its model");
  }
  if (const std::string fault = fault_of(reference); !fault.empty()) {
    fail(ErrorKind::invalid_input, "the reference for '{:.80}' is refused: {}", reference.model(),
         fault);
  }
  put_nearest_level_first(reference);
  return reference;
}

std::vector<v1::DeviceReference> read_references(const std::filesystem::path& folder,
                                                 std::vector<std::string>& notes) {
  std::error_code absent;
  const std::set<std::filesystem::path> files(std::filesystem::directory_iterator(folder, absent),
                                              std::filesystem::directory_iterator{});
  std::vector<v1::DeviceReference> references;
  for (const std::filesystem::path& file : files) {
    if (file.extension() != ".json") {
      continue;
    }
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    try {
      v1::DeviceReference reference;
      parse_json(text.str(), reference);
      references.push_back(checked_reference(std::move(reference)));
    } catch (const Error& error) {
      notes.push_back(valid_utf8(fmt::format("{} is left out: {}", file.native(), error.what())));
    }
  }
  return references;
}

Knowledge::Knowledge(std::vector<v1::DeviceReference> parts) : parts_(std::move(parts)) {
  std::map<std::string, v1::DeviceReference> merged;
  for (const v1::DeviceReference& part : parts_) {
    if (const auto [known, is_new] = merged.try_emplace(part.model(), part); !is_new) {
      fill_gaps(known->second, part);
    }
  }
  for (auto& [model, figures] : merged) {
    profiles_.push_back(&storage_.emplace_back(with_borrowed_figures(std::move(figures))));
  }
}

v1::DeviceReference Knowledge::with_borrowed_figures(v1::DeviceReference figures) const {
  const auto most_alike = [&](const auto& has_figure) {
    const v1::DeviceReference* lender = nullptr;
    for (const v1::DeviceReference& part : parts_) {
      if (has_figure(part) && part.kind() == figures.kind() &&
          part.origin() != v1::REFERENCE_ORIGIN_DATA_SHEET &&
          (lender == nullptr || unlikeness(part, figures) < unlikeness(*lender, figures))) {
        lender = &part;
      }
    }
    return lender;
  };
  if (const auto* lender = most_alike([](const auto& part) { return part.has_launch_s(); });
      lender != nullptr && !figures.has_launch_s()) {
    figures.set_launch_s(lender->launch_s());
  }
  if (const auto* lender = most_alike([](const auto& part) {
        return part.has_idle_power_w() && part.busy_power_w() > part.idle_power_w();
      });
      lender != nullptr && !figures.has_idle_power_w() && figures.has_busy_power_w()) {
    figures.set_idle_power_w(figures.busy_power_w() * lender->idle_power_w() /
                             lender->busy_power_w());
  }
  return figures;
}

const Profile* Knowledge::find(const std::string& model) const {
  const auto found = std::ranges::find(profiles_, model, &Profile::name);
  return found == profiles_.end() ? nullptr : *found;
}

std::vector<const Profile*> Knowledge::matching(std::span<const std::string> texts) const {
  std::vector<std::string> names;
  std::ranges::transform(profiles_, std::back_inserter(names), &Profile::name);
  std::set<std::string> chosen;
  for (const std::string& text : texts) {
    std::ranges::copy(names_holding(text, names), std::inserter(chosen, chosen.end()));
  }
  std::vector<const Profile*> found;
  std::ranges::copy_if(profiles_, std::back_inserter(found), [&](const Profile* one) {
    return texts.empty() || chosen.contains(one->name());
  });
  return found;
}

v1::DeviceReference Knowledge::stand_in_for(const v1::DeviceReference& part) const {
  const auto reference = std::ranges::find_if(parts_, [&](const v1::DeviceReference& other) {
    return part.origin() == v1::REFERENCE_ORIGIN_LAB && other.model() == part.model() &&
           other.origin() == v1::REFERENCE_ORIGIN_MEASURED;
  });
  return with_borrowed_figures(reference == parts_.end() ? part : *reference);
}

std::string only_match(const std::string& text, const std::vector<std::string>& names) {
  const std::vector<std::string> found = names_holding(text, names);
  const auto whole = std::ranges::find_if(
      found, [&](const std::string& name) { return boost::iequals(name, text); });
  if (whole == found.end() && found.size() > 1) {
    fail(ErrorKind::invalid_input, "'{:.80}' fits several models: {}", text,
         fmt::join(found, "; "));
  }
  return whole == found.end() ? found.front() : *whole;
}

}  // namespace benchd::server::predict
