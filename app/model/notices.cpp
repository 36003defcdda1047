#include "model/notices.hpp"

#include <memory>

#include "model/earlier_sources.hpp"

namespace manypaths {

Constants Notices::prepare(const Plugin& plugin, const Parameters& parameters, double dt,
                           const mp_run* run) {
  const auto* notices = plugin.extension<mp_notices>(MP_EXTENSION_NOTICES);
  // Derivative code has nothing to add to what the model's own code says.
  if (notices == nullptr) {
    return prepare_constants(plugin, parameters, dt, run);
  }
  const mp_listener listener{this, [](void* self, std::uint32_t kind, const char* text) {
                               static_cast<Notices*>(self)->take(kind, text);
                             }};
  ++calls_;
  for (const char* hash : matching_earlier_sources(plugin, parameters, dt, run->horizon)) {
    take(MP_NOTICE_MATCHES_SOURCE, hash);
  }
  notices->listen(&listener);
  const std::unique_ptr<const mp_notices, void (*)(const mp_notices*)> listening(
      notices, [](const mp_notices* extension) { extension->listen(nullptr); });
  return prepare_constants(plugin, parameters, dt, run);
}

void Notices::take(std::uint32_t kind, const char* text) {
  // A model that words a warning anew for each of a million rows must not flood the terminal.
  constexpr std::size_t max_warnings = 20;
  if (kind == MP_NOTICE_WARNING && warnings_.size() < max_warnings) {
    warnings_.insert(text);
  } else if (kind == MP_NOTICE_CHOSE_FALSE || kind == MP_NOTICE_CHOSE_TRUE) {
    choices_[text].insert(kind);
  } else if (kind == MP_NOTICE_MATCHES_SOURCE && matches_[text] + 1 == calls_) {
    matches_[text] = calls_;
  }
}

void Notices::add_warnings_to(Diagnostics& diagnostics, const std::string& model) const {
  const std::string prefix = model + ": ";
  for (const std::string& text : warnings_) {
    diagnostics.warn("model_warning", prefix + text);
  }
  for (const auto& [text, outcomes] : choices_) {
    if (outcomes.size() > 1) {
      diagnostics.warn("model_warning", prefix + text);
    }
  }
}

std::vector<std::string> Notices::matching_sources() const {
  std::vector<std::string> hashes;
  for (const auto& [hash, calls] : matches_) {
    if (calls == calls_) {
      hashes.push_back(hash);
    }
  }
  return hashes;
}

}  // namespace manypaths
