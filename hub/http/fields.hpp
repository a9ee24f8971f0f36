#pragma once

#include <optional>
#include <set>

#include "spate/hub/http/json.hpp"

namespace spate::hub::http {

/// Throws a Refusal, unless the body is JSON.
Json parse_body(const Call& call);

/// Reads the members of a client's object. Every fault is a Refusal that names the member; null counts as absent.
class Fields {
 public:
  /// `path` names the object, such as "messages[2]"; it is empty for the body.
  explicit Fields(const Json& object, std::string path = {});

  /// Null when it is absent.
  const Json& any(const std::string& key);
  std::optional<std::string> text(const std::string& key);
  std::string required_text(const std::string& key);
  std::optional<bool> flag(const std::string& key);
  std::optional<double> number(const std::string& key, double least, double most);
  std::optional<int64_t> integer(const std::string& key, int64_t least, int64_t most);
  /// Empty when it is absent.
  std::optional<Fields> object(const std::string& key);
  std::vector<Fields> objects(const std::string& key);

  /// For what is supported only when it is absent, or has one of those values.
  void allow_only(const std::string& key, std::initializer_list<Json> values, std::string_view why);
  /// For what changes nothing in the answer.
  void ignore(std::initializer_list<const char*> keys) { read_.insert(keys.begin(), keys.end()); }
  /// Refuses any member that nothing has asked for.
  void finish() const;

  [[noreturn]] void must_be(const std::string& key, std::string_view what) const;
  [[noreturn]] void unsupported(const std::string& key, std::string_view why) const;

 private:
  std::string path_of(const std::string& key) const { return path_.empty() ? key : path_ + "." + key; }

  const Json* object_;
  std::string path_;
  std::set<std::string> read_;
};

}  // namespace spate::hub::http
