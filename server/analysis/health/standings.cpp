#include <cmath>

#include "server/analysis/health/survey_steps.h"

namespace benchd::server {
namespace {

// The series of all devices of one model.
struct ModelSeries {
  std::vector<WatchedSeries*> members;
  std::vector<PeerSeries> peers;
};

// One that stayed as it was while its peers moved, as after an update of theirs, is no outlier:
// the finding is theirs.
bool was_left_behind(const WatchedSeries& watched, const std::vector<WatchedSeries*>& all) {
  constexpr double unexplained_difference = 0.05;
  if (watched.course.shift.certainty != Certainty::none) {
    return false;
  }
  std::vector<double> shifts;
  for (const WatchedSeries* peer : all) {
    if (peer != &watched && peer->task == watched.task) {
      const Shift& shift = peer->course.shift;
      shifts.push_back(shift.certainty == Certainty::confirmed ? shift.change : 0);
    }
  }
  const double moved = shifts.empty() ? 0 : median_level(shifts);
  return moved != 0 && std::abs(watched.standing.difference + moved) < unexplained_difference;
}

void judge_model(ModelSeries& model, std::size_t series_count, std::size_t device_count) {
  std::vector<Levels> levels;
  levels.reserve(model.members.size());
  for (const WatchedSeries* watched : model.members) {
    levels.emplace_back(watched->levels);
  }
  const NoisePool pool(levels);
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const Course course = follow_course(levels[i], pool, series_count);
    model.members[i]->course = course;
    model.peers[i].runs = levels[i].subspan(course.present_begin);
    model.peers[i].noise = course.noise;
  }
  // A device is not its own peer.
  for (std::size_t i = levels.size(); i-- > 0;) {
    if (model.members[i]->is_superseded) {
      model.members.erase(model.members.begin() + static_cast<std::ptrdiff_t>(i));
      model.peers.erase(model.peers.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  const std::vector<Standing> standings =
      compare_peers(model.peers, pool, series_count, device_count);
  std::map<const Task*, const WatchedSeries*> typical;
  for (std::size_t i = 0; i < standings.size(); ++i) {
    WatchedSeries& watched = *model.members[i];
    watched.standing = standings[i];
    const WatchedSeries*& nearest = typical[watched.task];
    if (watched.standing.certainty == Certainty::none &&
        (nearest == nullptr ||
         std::abs(watched.standing.difference) < std::abs(nearest->standing.difference))) {
      nearest = &watched;
    }
    if (watched.standing.certainty != Certainty::none && was_left_behind(watched, model.members)) {
      watched.standing.certainty = Certainty::none;
    }
  }
  for (WatchedSeries* watched : model.members) {
    watched->typical_peer = typical[watched->task];
  }
}

}  // namespace

void run_statistics(Survey::Devices& devices) {
  std::map<std::string, ModelSeries> models;
  std::size_t series_count = 0;
  std::size_t device = 0;
  for (auto& [id, all] : devices) {
    ModelSeries& model = models[all.front().series.device_model];
    for (WatchedSeries& watched : all) {
      if (!watched.levels.empty()) {
        model.members.push_back(&watched);
        model.peers.push_back({.device = device, .task = watched.task->index});
        ++series_count;
      }
    }
    ++device;
  }
  for (auto& [name, model] : models) {
    judge_model(model, series_count, devices.size());
  }
}

}  // namespace benchd::server
