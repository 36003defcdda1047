// Run on two ranks. Rank 1 sends a message too large for one piece while another thread sends small
// ones. Rank 0 ends with status 0 if all arrive whole.
#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "core/mailbox.hpp"
#include "run/transport.hpp"

int main() {
  constexpr std::size_t large = 300'000'000;
  manypaths::Mailbox<std::string> arrivals;
  const auto transport = manypaths::open_transport(
      manypaths::read_launch(),
      {[&](int /*from*/, std::string bytes) { arrivals.put(std::move(bytes)); },
       [](int /*rank*/, double /*seconds*/) {}});
  if (transport->placement().rank == 1) {
    std::atomic<bool> is_sent = false;
    std::string message(large, 'L');
    std::thread chatter([&] {
      for (; !is_sent; std::this_thread::sleep_for(manypaths::Seconds(0.001))) {
        transport->send(0, "small");
      }
    });
    transport->send(0, std::move(message));
    is_sent = true;
    chatter.join();
    return arrivals.take(100) ? 0 : 1;
  }
  std::string message = "small";
  while (message == "small") {
    message = arrivals.take(100).value_or("");
  }
  transport->send(1, "done");
  fmt::print("{} bytes arrived\n", message.size());
  return message.size() == large && message.find_first_not_of('L') == std::string::npos ? 0 : 1;
}
