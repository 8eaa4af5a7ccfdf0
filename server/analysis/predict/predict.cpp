#include "server/analysis/predict/predict.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/error.h"
#include "common/text/units.h"
#include "server/analysis/predict/check.h"
#include "server/analysis/predict/inference.h"

namespace benchd::server::predict {
namespace {

using Predictions = google::protobuf::RepeatedPtrField<v1::Prediction>;
using Prices = std::map<std::string, double>;

// A ceiling is measured, so a result may beat it a little, or with a unit that was not measured.
constexpr double most_times_the_ceiling = 4;

Prices prices_by_model(const v1::PredictRequest& request, std::span<const Profile* const> targets,
                       const Knowledge& knowledge) {
  std::vector<std::string> names;
  std::ranges::transform(targets, std::back_inserter(names), &Profile::name);
  Prices prices;
  for (const auto& [text, price] : request.prices()) {
    if (!std::isnormal(price) || price < 0) {
      fail(ErrorKind::invalid_input, "the price of '{:.80}' must be above 0", text);
    }
    if (const auto meant = knowledge.matching({&text, 1});
        std::ranges::find_first_of(meant, targets) == meant.end()) {
      fail(ErrorKind::invalid_input, "{} has a price, but is not among the models asked for",
           meant.front()->name());
    }
    if (const std::string model = only_match(text, names); !prices.emplace(model, price).second) {
      fail(ErrorKind::invalid_input, "{} is given two prices", model);
    }
  }
  return prices;
}

void rank_predictions(Predictions& predictions, double measured_s, const Prices& prices) {
  std::stable_sort(predictions.pointer_begin(), predictions.pointer_end(),
                   [](const auto* a, const auto* b) { return a->median_s() < b->median_s(); });
  const auto log_cost = [](const v1::Prediction& one) {
    return std::log(one.price()) + std::log(one.median_s());
  };
  double least = INFINITY;
  for (v1::Prediction& one : predictions) {
    one.set_speedup(measured_s / one.median_s());
    if (prices.contains(one.model())) {
      one.set_price(prices.at(one.model()));
      least = std::min(least, log_cost(one));
    }
  }
  for (v1::Prediction& one : predictions) {
    if (one.has_price()) {
      one.set_speed_for_money(std::exp(least - log_cost(one)));
    }
  }
}

// Whatever one part lacks, the sum lacks. It is as unsure as its least sure part, and has the bound
// under which it spends the most time.
v1::Prediction sum_of(std::span<const v1::Prediction* const> parts) {
  using P = v1::Prediction;
  P sum = *std::ranges::max(parts, {}, &P::basis);
  const auto add = [&](auto has, auto get, auto set, auto clear) {
    double total = 0;
    for (const P* part : parts) {
      total += (part->*get)();
    }
    std::ranges::all_of(parts, has) ? (sum.*set)(total) : (sum.*clear)();
  };
  add(&P::predicted, &P::median_s, &P::set_median_s, &P::clear_median_s);
  add(&P::has_low_s, &P::low_s, &P::set_low_s, &P::clear_low_s);
  add(&P::has_high_s, &P::high_s, &P::set_high_s, &P::clear_high_s);
  add(&P::has_energy_j, &P::energy_j, &P::set_energy_j, &P::clear_energy_j);
  add(&P::has_measured_s, &P::measured_s, &P::set_measured_s, &P::clear_measured_s);
  std::map<std::string, double> by_bound;
  for (const P* part : parts) {
    by_bound[part->bound()] += part->median_s();
  }
  sum.set_bound(
      std::ranges::max_element(by_bound, {}, &decltype(by_bound)::value_type::second)->first);
  return sum;
}

// Its rate over the highest ceiling of its own device in that precision, or 0 if there is none.
double times_the_ceiling(const Source& source) {
  double highest = 0;
  if (source.profile != nullptr) {
    for (const v1::ComputeCeiling& one : source.profile->figures().ceilings()) {
      highest =
          std::max(highest, one.precision() == source.run.precision() ? one.flops_per_s() : 0);
    }
  }
  return highest > 0 ? source.run.operations() / source.run.median_s() / highest : 0;
}

// A CPU's memory is that of its node, and says nothing of the model.
bool overflows(double bytes, const Source& source, const Profile& target) {
  const v1::DeviceReference& figures = target.figures();
  return &target != source.profile && figures.kind() == v1::DEVICE_KIND_GPU &&
         figures.memory_bytes() > 0 && bytes > static_cast<double>(figures.memory_bytes());
}

std::string memory_of(const Profile& target) {
  return format_bytes(static_cast<double>(target.figures().memory_bytes()));
}

class Predictor {
 public:
  Predictor(const v1::PredictRequest& request, const Lab& lab, const Knowledge& knowledge)
      : lab_(lab),
        knowledge_(knowledge),
        targets_(knowledge.matching(
            std::vector<std::string>(request.models().begin(), request.models().end()))),
        prices_(prices_by_model(request, targets_, knowledge)),
        ranges_(make_trials(knowledge)) {
    for (const v1::DeviceReference& given : request.references()) {
      if (given.origin() == v1::REFERENCE_ORIGIN_DATA_SHEET &&
          knowledge.find(given.model())->figures().origin() != given.origin()) {
        notes_.insert(fmt::format("{} was measured, so its data sheet is not used", given.model()));
      }
    }
  }

  v1::PredictResponse run(std::span<const v1::Result> results) {
    v1::PredictResponse response;
    for (const v1::Result& result : results) {
      v1::PredictedResult& made = *response.add_results();
      made.set_result_id(result.id());
      made.set_workload(result.workload());
      made.set_backend(result.backend());
      made.set_variant(result.variant());
      *made.mutable_device() = result.device();
      predict_result(result, made);
      rank_predictions(*made.mutable_predictions(), made.measured_s(), prices_);
      response.set_measured_s(response.measured_s() +
                              (made.predictions().empty() ? 0 : made.measured_s()));
    }
    for (const Profile* target : targets_) {
      add_total(*target, response);
    }
    rank_predictions(*response.mutable_predictions(), response.measured_s(), prices_);
    response.mutable_notes()->Add(notes_.begin(), notes_.end());
    return response;
  }

 private:
  static void add_total(const Profile& target, v1::PredictResponse& response) {
    std::vector<const v1::Prediction*> parts;
    for (const v1::PredictedResult& result : response.results()) {
      const auto lacking =
          std::ranges::find(result.unpredicted(), target.name(), &v1::Unpredicted::model);
      if (result.predictions().empty()) {
        continue;
      }
      if (lacking != result.unpredicted().end()) {
        *response.add_unpredicted() = *lacking;
        return;
      }
      parts.push_back(
          &*std::ranges::find(result.predictions(), target.name(), &v1::Prediction::model));
    }
    if (!parts.empty()) {
      *response.add_predictions() = sum_of(parts);
    }
  }

  void predict_result(const v1::Result& result, v1::PredictedResult& made) {
    const std::optional<v1::ReferenceRun> run = lab_.run_of(result);
    if (!run) {
      made.set_reason(result.status() == v1::RESULT_STATUS_OK ? "it has no time"
                                                              : "it is not a valid result");
      return;
    }
    made.set_measured_s(run->median_s());
    for (const auto& [name, value] : run->params()) {
      const auto file = result.input_names().find(value);
      (*made.mutable_params())[name] = file == result.input_names().end() ? value : file->second;
    }
    if (!run->precision().empty()) {
      (*made.mutable_params())["precision"] = run->precision();
    }
    if (result.has_work() && run->operations() == 0) {
      made.set_reason("it does no arithmetic, so it has no place on a roofline");
      return;
    }
    const Source source{*run, kind_of(result.device().name()),
                        knowledge_.find(lab_.model_of(result))};
    if (const double times = times_the_ceiling(source); times > most_times_the_ceiling) {
      made.set_reason(
          fmt::format("its operations or its time must be wrong, as they make {:.3g} times its "
                      "device's ceiling",
                      times));
      return;
    }
    const Inference inference =
        run->operations() > 0 ? Inference() : infer_work(source, knowledge_.profiles());
    if (!inference.refusal.empty()) {
      made.set_reason(fmt::format("{:.80} declares no operations and bytes, and {}",
                                  result.workload(), inference.refusal));
      return;
    }
    // A lab's own benchmark may not have said that its data are less than its traffic.
    const auto declared = static_cast<double>(result.work().working_set_bytes());
    const double data_bytes = declared > 0 || run->variant() == "command" ? declared : run->bytes();
    for (const Profile* target : targets_) {
      Estimate one = run->operations() > 0 ? from_work(source, *target)
                                           : from_inference(source, inference, *target);
      if (overflows(data_bytes, source, *target)) {
        one.refusal = fmt::format("the data do not fit the model's {}", memory_of(*target));
      }
      if (one.refusal.empty()) {
        add_notes(result, source, *target, one.prediction);
        *made.add_predictions() = std::move(one.prediction);
      } else {
        v1::Unpredicted& lacking = *made.add_unpredicted();
        lacking.set_model(target->name());
        lacking.set_reason(one.refusal);
      }
    }
    if (made.predictions().empty()) {
      made.set_reason(made.unpredicted().empty() ? "no model is known"
                                                 : made.unpredicted(0).reason());
    }
  }

  [[nodiscard]] Estimate from_work(const Source& source, const Profile& target) const {
    Estimate made = estimate(source, target, knowledge_.profiles());
    set_range(&target == source.profile ? Ranges::Range()
                                        : ranges_.find(made.footing, target.figures().kind(),
                                                       source.run.workload(), made.prediction),
              made.prediction);
    return made;
  }

  // A few models check too little, so its range is also as wide as that of a declared work.
  [[nodiscard]] Estimate from_inference(const Source& source, const Inference& inference,
                                        const Profile& target) const {
    const std::optional<v1::Prediction> prediction = predict_inferred(inference, target);
    if (!prediction) {
      return {.refusal = "the model has no ceiling in " + inference.work.precision()};
    }
    const v1::DeviceKind kind = target.figures().kind();
    const bool ran_on_its_kind = std::ranges::any_of(knowledge_.profiles(), [&](const auto* one) {
      return one->figures().kind() == kind && one->twin_of(source.run) != nullptr;
    });
    Ranges::Range range = ranges_
                              .find(ran_on_its_kind ? Footing::like_source : Footing::unlike_source,
                                    kind, "", *prediction)
                              .value_or(Ranges::Range{.count = inference.model_count});
    range.factor = std::max(range.factor, inference.worst_factor);
    Estimate made{.prediction = *prediction};
    label_as_prediction(target, made.prediction);
    set_range(range, made.prediction);
    return made;
  }

  void add_notes(const v1::Result& result, const Source& source, const Profile& target,
                 const v1::Prediction& made) {
    const v1::ReferenceRun& run = source.run;
    const v1::DeviceReference& figures = target.figures();
    if (figures.origin() == v1::REFERENCE_ORIGIN_DATA_SHEET) {
      notes_.insert(fmt::format("{} was not measured; its figures are from a data sheet: {:.300}",
                                target.name(), figures.method()));
    }
    if (result.work().working_set_bytes() == 0 && overflows(run.bytes(), source, target)) {
      notes_.insert(
          fmt::format("The data may not fit the {} of {}", memory_of(target), target.name()));
    }
    if (made.basis() == v1::PREDICTION_BASIS_OTHER_KIND) {
      notes_.insert(fmt::format("No {} has run {:.80}'s {:.80}; this assumes an equally good port",
                                figures.kind() == v1::DEVICE_KIND_GPU ? "GPU" : "CPU",
                                run.workload(), run.variant()));
    }
    if (std::ranges::any_of(target.landmarks_for(run), [&](const Landmark& one) {
          return one.run->backend() == run.backend() &&
                 one.run->variant_revision() != run.variant_revision();
        })) {
      notes_.insert(fmt::format("{} ran another revision of {:.80}'s {:.80}", target.name(),
                                run.workload(), run.variant()));
    }
    if (result.regime() == v1::REGIME_SUSTAINED) {
      notes_.insert("A soak is predicted from bursts, in which a device may be faster");
    }
    for (const char* flag : {"contended", "throttled"}) {
      if (std::ranges::count(result.flags(), flag) > 0) {
        notes_.insert(fmt::format("The measured time is flagged {}, and may be too long", flag));
      }
    }
  }

  const Lab& lab_;
  const Knowledge& knowledge_;
  std::vector<const Profile*> targets_;
  Prices prices_;
  Ranges ranges_;
  std::set<std::string> notes_;
};

}  // namespace

v1::PredictResponse predict_results(const v1::PredictRequest& request,
                                    std::span<const v1::Result> results, const Lab& lab,
                                    const Knowledge& knowledge) {
  return Predictor(request, lab, knowledge).run(results);
}

}  // namespace benchd::server::predict
