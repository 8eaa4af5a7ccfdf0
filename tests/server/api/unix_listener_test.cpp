#include "server/api/grpc/unix_listener.h"

#include <boost/asio/local/stream_protocol.hpp>
#include <list>

#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

TEST(UnixListenerTest, OneTurnOfTheLoopAcceptsEveryoneWhoWaits) {
  const TemporaryDirectory directory;
  const std::filesystem::path path = directory / "socket";
  EventLoop loop;
  UnixListener listener(loop, path);
  std::size_t accepted = 0;
  listener.start([&](FileDescriptor /*connection*/) { ++accepted; });

  std::list<boost::asio::local::stream_protocol::socket> clients;
  while (clients.size() < 20) {
    clients.emplace_back(loop).connect(path.native());
  }
  loop.run_one();
  EXPECT_EQ(accepted, clients.size());
}

}  // namespace
}  // namespace benchd::server
