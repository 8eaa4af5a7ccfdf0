#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "benchd/v1/job.pb.h"
#include "client/output/catalogue.h"
#include "client/output/console.h"

namespace benchd::client {

// Shows how jobs are getting on: as bars redrawn in place on a terminal, else as plain lines.
class ProgressDisplay {
 public:
  ProgressDisplay(Console& console, const std::vector<v1::Job>& jobs,
                  const Catalogue& catalogue = {});
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { console_.clear_status(); }

  void update(const v1::JobEvent& event);

 private:
  using Clock = std::chrono::steady_clock;

  struct JobProgress {
    v1::Job job;
    std::string rate_unit;
    // Its device, and its node if there are several.
    std::string where;
    std::uint32_t cases_done = 0;
    v1::CaseRef current_case;
    v1::Progress progress;
    v1::TracePoint trace;
    v1::TimelinePoint moment;
    std::string last_state_line;
    Clock::time_point last_trace_line;

    void apply(const v1::JobEvent& event);
    [[nodiscard]] std::string trace_text() const;
    [[nodiscard]] Line status_line(std::size_t bar_width) const;
  };

  void redraw();
  void print_plain(JobProgress& state, const v1::JobEvent& event);

  Console& console_;
  std::vector<JobProgress> jobs_;
  Clock::time_point last_redraw_;
};

}  // namespace benchd::client
