#pragma once

#include <functional>
#include <memory>

#include "benchd/v1/acceptance.pb.h"
#include "benchd/v1/access.pb.h"
#include "benchd/v1/admin.pb.h"
#include "benchd/v1/check.pb.h"
#include "benchd/v1/compare.pb.h"
#include "benchd/v1/dashboard.pb.h"
#include "benchd/v1/fleet.pb.h"
#include "benchd/v1/history.pb.h"
#include "benchd/v1/hold.pb.h"
#include "benchd/v1/import.pb.h"
#include "benchd/v1/predict.pb.h"
#include "benchd/v1/record.pb.h"
#include "benchd/v1/service.pb.h"
#include "server/access/caller.h"
#include "server/node/queue/event_feed.h"

namespace benchd::server {

struct Engine;
struct Findings;

// The API of service.proto, free of any transport. Calls may come from any thread but the loop's,
// may wait, and fail by throwing Error.
class Service {
 public:
  // Fills in the next message; false at the end. It throws if the sender broke off.
  using UploadSource = std::function<bool(v1::UploadInputRequest&)>;

  explicit Service(Engine& engine) : engine_(engine) {}

  // A transport keeps this for the length of each call, so that the daemon does not count as idle.
  [[nodiscard]] std::shared_ptr<void> hold_open() const;

  // The holder of a token, or a user that it speaks for. Throws Unauthenticated.
  [[nodiscard]] Caller authenticate(std::string_view secret,
                                    std::string_view on_behalf_of = {}) const;
  // The same from the value of an authorization header. Without one the caller has no role, or is
  // anonymous under --no-auth.
  [[nodiscard]] Caller tcp_caller(std::string_view authorization,
                                  std::string_view on_behalf_of = {}) const;
  v1::CreateTokenResponse create_token(const Caller& caller, const v1::CreateTokenRequest& request);
  [[nodiscard]] v1::ListTokensResponse list_tokens() const;
  v1::RevokeTokenResponse revoke_token(const Caller& caller, const v1::RevokeTokenRequest& request);
  v1::ResumeTokenResponse resume_token(const Caller& caller, const v1::ResumeTokenRequest& request);
  [[nodiscard]] v1::ProveServerResponse prove_server(const v1::ProveServerRequest& request) const;
  v1::CreateInviteResponse create_invite(const Caller& caller,
                                         const v1::CreateInviteRequest& request);
  v1::RedeemInviteResponse redeem_invite(const v1::RedeemInviteRequest& request);

  [[nodiscard]] v1::GetNodeResponse get_node(const Caller& caller) const;
  [[nodiscard]] v1::ListDevicesResponse list_devices(const v1::ListDevicesRequest& request) const;
  [[nodiscard]] v1::ListWorkloadsResponse list_workloads(
      const v1::ListWorkloadsRequest& request) const;

  [[nodiscard]] v1::ListNodesResponse list_nodes(const v1::ListNodesRequest& request) const;
  v1::AddNodeResponse add_node(const v1::AddNodeRequest& request);
  v1::LabelNodeResponse label_node(const v1::LabelNodeRequest& request);
  v1::RemoveNodeResponse remove_node(const v1::RemoveNodeRequest& request);
  void read_log(const v1::ReadLogRequest& request, const Stream<v1::ReadLogResponse>& stream) const;
  [[nodiscard]] v1::FindMissingInputsResponse find_missing_inputs(
      const v1::FindMissingInputsRequest& request) const;

  void create_backup(const Caller& caller, const v1::CreateBackupRequest& request,
                     const Stream<v1::CreateBackupResponse>& stream) const;
  [[nodiscard]] v1::DiagnoseResponse diagnose(const v1::DiagnoseRequest& request) const;

  v1::DrainResponse drain(const Caller& caller, const v1::DrainRequest& request);
  v1::ResumeResponse resume(const Caller& caller, const v1::ResumeRequest& request);
  [[nodiscard]] v1::ListHoldsResponse list_holds(const v1::ListHoldsRequest& request) const;

  v1::UploadInputResponse upload_input(const UploadSource& next) const;
  v1::SubmitJobsResponse submit_jobs(const Caller& caller, const v1::SubmitJobsRequest& request);
  void watch_jobs(const v1::WatchJobsRequest& request, const Stream<v1::JobEvent>& stream) const;
  v1::CancelJobResponse cancel_job(const Caller& caller, const v1::CancelJobRequest& request);
  [[nodiscard]] v1::GetJobResponse get_job(const v1::GetJobRequest& request) const;
  [[nodiscard]] v1::ListJobsResponse list_jobs(const v1::ListJobsRequest& request) const;
  // On a hub, those of every node.
  [[nodiscard]] std::int64_t count_jobs(v1::JobState state) const;

  [[nodiscard]] v1::CheckHealthResponse check_health(const v1::CheckHealthRequest& request) const;
  // Differs after any change that verdicts rest on, but for the passing of time.
  [[nodiscard]] std::string verdicts_version() const;
  [[nodiscard]] v1::GetAcceptanceResponse get_acceptance(
      const v1::GetAcceptanceRequest& request) const;
  // The checks of power, cooling and links that failed in an official test and have not passed
  // since. One thread at a time.
  [[nodiscard]] const std::vector<v1::AcceptanceCheck>& standing_failures(
      const v1::FleetNode& node) const;
  v1::AcceptBaselineResponse accept_baseline(const Caller& caller,
                                             const v1::AcceptBaselineRequest& request);
  v1::UndoAcceptanceResponse undo_acceptance(const Caller& caller,
                                             const v1::UndoAcceptanceRequest& request);

  [[nodiscard]] v1::GetResultResponse get_result(const v1::GetResultRequest& request) const;
  [[nodiscard]] v1::QueryResultsResponse query_results(v1::QueryResultsRequest request) const;
  void read_artifact(const v1::ReadArtifactRequest& request,
                     const Stream<v1::ReadArtifactResponse>& stream) const;

  [[nodiscard]] v1::CompareResponse compare(const v1::CompareRequest& request) const;
  [[nodiscard]] v1::QuerySeriesResponse query_series(const v1::QuerySeriesRequest& request) const;
  [[nodiscard]] v1::QueryHistoryResponse query_history(
      const v1::QueryHistoryRequest& request) const;
  [[nodiscard]] v1::ListSeriesResponse list_series(const v1::ListSeriesRequest& request) const;

  [[nodiscard]] v1::GetContentsResponse get_contents(const v1::GetContentsRequest& request) const;
  [[nodiscard]] v1::GetRevisionResponse get_revision() const;
  [[nodiscard]] static v1::GetGlossaryResponse get_glossary();

  v1::DeleteResultsResponse delete_results(const Caller& caller,
                                           const v1::DeleteResultsRequest& request);
  [[nodiscard]] v1::ListDeletionsResponse list_deletions(
      const v1::ListDeletionsRequest& request) const;
  v1::TagResultsResponse tag_results(const Caller& caller, const v1::TagResultsRequest& request);

  // Fills in the next message; false at the end.
  using ImportSource = std::function<bool(v1::ImportResultsRequest&)>;
  v1::ImportResultsResponse import_results(const Caller& caller, const ImportSource& next);

  [[nodiscard]] v1::GetRooflineResponse get_roofline(const v1::GetRooflineRequest& request) const;

  [[nodiscard]] v1::PredictResponse predict_times(const v1::PredictRequest& request) const;
  [[nodiscard]] v1::CheckPredictionsResponse check_predictions(
      const v1::CheckPredictionsRequest& request) const;
  [[nodiscard]] v1::DeviceReference export_reference(
      const v1::ExportReferenceRequest& request) const;

 private:
  // Queues the jobs on this node, whatever nodes the request names. `is_alone`: no other gets it.
  v1::SubmitJobsResponse submit_here(const Caller& caller, const v1::SubmitJobsRequest& request,
                                     bool is_alone);
  // They are kept until something changes that they rest on.
  [[nodiscard]] std::shared_ptr<const Findings> findings() const;

  Engine& engine_;
  mutable std::shared_ptr<const Findings> findings_;
  mutable std::string findings_version_;
  // By node id, with the id of the newest result that they rest on.
  mutable std::map<std::string, std::pair<std::string, std::vector<v1::AcceptanceCheck>>>
      standing_failures_;
};

}  // namespace benchd::server
