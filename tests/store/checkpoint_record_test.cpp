#include "store/checkpoint_record.hpp"

#include <boost/test/unit_test.hpp>

#include "core/bytes.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_CASE(a_checkpoints_sections_are_read_or_passed_over_by_their_tags) {
  Progress checkpoint;
  checkpoint.totals.state_checksum = 5;
  checkpoint.totals.checksums[PathArray::final] = 7;
  checkpoint.in_flight.emplace_back().so_far.checksums.paths = 9;
  const Progress copy = decode_checkpoint(encode_checkpoint(checkpoint));
  BOOST_CHECK(copy.totals.checksums == checkpoint.totals.checksums);
  BOOST_TEST(copy.in_flight.at(0).so_far.checksums.paths == 9U);

  // In format 1.0: six empty lists, the state's checksum, two more lists and two times.
  const std::string released = std::string(6, '\0') + '\5' + std::string(2 + 16, '\0');
  BOOST_TEST(decode_checkpoint(released).totals.state_checksum == 5U);
  const auto with_section = [&](bool is_essential) {
    return released + pack(pack(1) + pack(std::string("later")) + pack(is_essential) +
                           pack(std::string("bytes")));
  };
  BOOST_TEST(decode_checkpoint(with_section(false)).totals.state_checksum == 5U);
  check_refuses([&] { decode_checkpoint(with_section(true)); }, "needs a newer manypaths");
}

}  // namespace manypaths::test
