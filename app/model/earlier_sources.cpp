#include "model/earlier_sources.hpp"

#include <algorithm>
#include <manypaths/declarations.hpp>
#include <manypaths/dynamics/heston.hpp>
#include <manypaths/math.hpp>

#include "core/files.hpp"
#include "model/catalog.hpp"
#include "model/origin.hpp"

namespace manypaths {
namespace {

// One call of a model's prepare.
struct Prepared {
  const Plugin& plugin;
  const Parameters& parameters;
  double dt;
  double horizon;

  double operator[](std::string_view name) const {
    return parameters.values[std::ranges::find(plugin.parameters(), name, &Field::name)->offset];
  }
};

// The earlier barrier had no parameter for its direction.
bool infers_direction(const Prepared& p) { return p["direction"] == 0; }

// The earlier drifter had no polar map. That is out of reach here, even of a current that sets
// towards the pole at 1 m/s throughout, and of eight standard deviations of diffusion.
bool stays_off_the_poles(const Prepared& p) {
  constexpr double degrees_per_metre = 180 / (mp::pi * 6371000);
  const double reach = p.horizon + 8 * mp::sqrt(2 * p["diffusivity"] * p.horizon);
  return mp::abs(p["start_lat"]) + reach * degrees_per_metre <= 80;
}

// The earlier heston did not raise a tiny xi.
bool keeps_xi(const Prepared& p) { return !mp::dynamics::HestonQe<double>::raises(p["xi"], p.dt); }

// The earlier photon_slab let rounding swamp a weak absorption in 1 - albedo.
bool keeps_its_absorption(const Prepared& p) {
  const auto swamps = [&]<class Real>(Real absorption, Real scattering) {
    const Real free_path = 1 / std::max(absorption + scattering, Real(1e-30));
    const Real share = absorption * free_path;
    return share > 0 && std::abs(1 - scattering * free_path - share) > Real(1e-4) * share;
  };
  return !(p.plugin.is_single()
               ? swamps(static_cast<float>(p["absorption"]), static_cast<float>(p["scattering"]))
               : swamps(p["absorption"], p["scattering"]));
}

// The earlier seir made the cut a step late if rounding left the cut's time below its day.
bool cuts_on_time(const Prepared& p) {
  const double day = p["intervention_day"];
  const double cut_time = -p.dt * mp::floor(-day / p.dt * (1 - 0x1p-48));
  return p["contact_cut"] <= 0 || day <= 0 || cut_time >= day;
}

struct EarlierSource {
  std::string_view model;
  const char* hash;
  bool (*matches)(const Prepared&) = nullptr;  // null if it always does
};

constexpr EarlierSource earlier_sources[] = {
    {"american", "d0890dc5f0132fb18ac2041832a960141a52ada33bbf0849d9fc63fa3c91295f"},
    {"autocallable", "8bc03a173e9c0b5d87c537b9132c0669a8aaee03a6b5b190b4d5d2ed7576204e"},
    {"barrier", "6fce712f00b10b52dc9b89cad377f218dd8d378a9bc55c44a26670bbdae9b112",
     infers_direction},
    {"barrier", "ff8de6a19057da7829202427622f10edbb67038980ead2885e5a566e3acd9b89"},
    {"basket", "646be55d7f6ec7a307cb232f577a2bb7371e95684d3a33b7bbe19320ad943f1d"},
    {"double_well", "c37017d6ce40f75ac3da3ef282b79a527a2c741bf88cb0d570fbaacd52e506d1"},
    {"double_well", "fc9650ce14f2e7221572bc2db2daaae6724d344b54ef637230fe9337143b30f6"},
    {"drifter", "f040dacdc6711c331f5fce1ebf2aa88147255a12b09252f286bd0fc937000915",
     stays_off_the_poles},
    {"gbm", "553c95e1ce98709ef7b7317735eec0935fd6b4f25a18738b50f6e40892f912df"},
    {"heston", "bc9347444f3efffed9280383a734ea88d0e8415cb9f8351ac006a05aebcf4dfb", keeps_xi},
    {"heston", "639ace7a20b2f85d1b8dbc445dbc4ce296aced474bba606c8796cae42545508d"},
    {"local_vol", "2b0e418f5796a6e1418ac209d4c97f8081b079cd765b3176d451bfee162d083c"},
    {"local_vol", "59ed5be09c52a1eecf2c73241d8a98b2f3d80522915b4d5cb79261b7ff6b460b"},
    {"lorenz96", "b2e4040bb245d10b2b29e219ebfc9107f4e7bd7f36137254d832946838aa5dad"},
    {"lorenz96", "c92d564fd3f0ad44120c33376bf7873daa6d5b6e7ed825f0110ce3ae3a200d03"},
    {"merton", "7b6adf38dc09dfb69394a51779c19a166006c81527da3babcf7ef40b96e857e7"},
    {"photon_slab", "f9f0aff27e5b24edfb726e4e50f57938d857dc505dd11b541d46b97d59444a5f",
     keeps_its_absorption},
    {"reactions", "0507b636998c980fbd114d417328b56aff1013c3d2ab4d05f474b9aa78f33380"},
    {"reactions", "ed60ad757a9b79875cb8f7e5221f0219fb3cbec5ad38fc12694f9c251b552363"},
    {"seir", "42661578ae267b088e43f1322408b4a7eeaa3cf89a996ad1ba97a1aca577ebfd", cuts_on_time},
    {"seir", "4b8469efd8a84ba7bc1c68fb61ef3163f2beeaaa326d47f1946e5e13e1256b68"},
};

}  // namespace

bool is_earlier_source(std::string_view hash, std::string_view source) {
  return std::ranges::any_of(earlier_sources, [&](const EarlierSource& earlier) {
    return earlier.hash == hash && try_read_file(shipped_source(earlier.model)) == source;
  });
}

std::vector<const char*> matching_earlier_sources(const Plugin& plugin,
                                                  const Parameters& parameters, double dt,
                                                  double horizon) {
  std::vector<const char*> hashes;
  for (const auto& [model, hash, matches] : earlier_sources) {
    if (model == plugin.table().name && plugin.origin().is_shipped(plugin) &&
        (matches == nullptr || matches({plugin, parameters, dt, horizon}))) {
      hashes.push_back(hash);
    }
  }
  return hashes;
}

}  // namespace manypaths
