#include "spate/hub/text/chat.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/formats/stand_in.hpp"
#include "spate/hub/text/jinja/template.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// A link whose target is gone counts, so that reading it reports the fault.
bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

json read_if_present(const fs::path& path) { return is_present(path) ? read_json(path) : json(); }

/// A token is a string, or an object that describes an added token.
void add_special_tokens(const json& config, std::map<std::string, std::string>& tokens) {
  if (!config.is_object()) return;
  for (const auto& [name, value] : config.items()) {
    const json& text = value.is_object() ? member(value, "content") : value;
    if (name.ends_with("_token") && text.is_string()) tokens[name] = text.get<std::string>();
  }
}

/// The config holds one template, or a list of named ones.
const json& default_template(const json& config) {
  const json& stored = member(config, "chat_template");
  if (!stored.is_array()) return stored;
  const auto found = std::ranges::find_if(stored, [](const json& entry) { return member(entry, "name") == "default"; });
  return found == stored.end() ? stored : member(*found, "template");
}

std::shared_ptr<const jinja::Template> load_template(const fs::path& folder, const json& config) {
  if (const fs::path path = folder / "chat_template.jinja"; is_present(path)) {
    const std::string source = read_file(path);
    refuse_stand_in(source, path.string());
    return std::make_shared<jinja::Template>(path.string(), source);
  }
  // Before `transformers` 5, a processor kept its template in a file of its own.
  const json of_processor = read_if_present(folder / "chat_template.json");
  const bool has_own = !default_template(of_processor).is_null();
  const json& source = default_template(has_own ? of_processor : config);
  const std::string name = (folder / (has_own ? "chat_template.json" : "tokenizer_config.json")).string();
  if (source.is_null()) {
    fail("{} has no chat template, in chat_template.jinja or tokenizer_config.json: is it a base model?",
         folder.string());
  }
  if (!source.is_string()) fail("the chat_template of {} is neither a string nor a list with a 'default'", name);
  return std::make_shared<jinja::Template>(name + " (chat_template)", source.get<std::string>());
}

/// Some templates build a control token from the role, as in "<|" + role + "|>". Only a plain word may do that.
MarkedText marked_role(const std::string& role) {
  return MarkedText(role, !std::ranges::all_of(role, [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; }));
}

/// Every string of it counts as typed.
jinja::Value typed_value(const nlohmann::ordered_json& value) {
  if (value.is_string()) return MarkedText(value.get<std::string>(), true);
  if (value.is_boolean()) return value.get<bool>();
  const bool huge = value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX;
  if (value.is_number_float() || huge) return value.get<double>();
  if (value.is_number()) return value.get<int64_t>();
  if (value.is_null()) return nullptr;
  if (value.is_array()) return value | std::views::transform(typed_value) | std::ranges::to<jinja::List>();
  jinja::Dict entries;
  for (const auto& [key, item] : value.items()) entries.emplace_back(MarkedText(key, true), typed_value(item));
  return entries;
}

jinja::List parts_of(const Message& message) {
  jinja::List parts;
  size_t done = 0;
  const auto add_text = [&](size_t end) {
    parts.emplace_back(
        jinja::Dict{{"type", "text"}, {"text", MarkedText(message.content.substr(done, end - done), true)}});
    done = end;
  };
  for (const size_t at : message.pictures) {
    if (at > done) add_text(at);
    parts.emplace_back(jinja::Dict{{"type", "image"}});
  }
  if (done < message.content.size() || parts.empty()) add_text(message.content.size());
  return parts;
}

/// A placeholder that someone typed stays as it is.
MarkedText with_pictures(const MarkedText& text, const PictureTexts& pictures) {
  const size_t length = pictures.placeholder.size();
  MarkedText result;
  size_t done = 0;
  size_t count = 0;
  for (size_t at = 0; (at = text.text().find(pictures.placeholder, at)) != std::string::npos; at += length) {
    if (text.any_typed(at, length) || count++ >= pictures.replacements.size()) continue;
    result.append(text, done, at - done);
    result.append(pictures.replacements[count - 1]);
    done = at + length;
  }
  if (count != pictures.replacements.size()) {
    fail("the conversation has {} pictures, and the model's chat template writes {} {} times",
         pictures.replacements.size(), pictures.placeholder, count);
  }
  result.append(text, done);
  return result;
}

jinja::Dict message_value(const Message& message, size_t number, bool in_parts) {
  in_parts |= !message.pictures.empty();
  require_utf8(message.role, fmt::format("the role of message {}", number));
  require_utf8(message.content, fmt::format("message {}", number));
  const jinja::Value content = in_parts ? jinja::Value(parts_of(message)) : MarkedText(message.content, true);
  jinja::Dict entries{{"role", marked_role(message.role)}, {"content", content}};
  for (const auto& [key, text] : {std::pair("tool_call_id", &message.tool_call_id),
                                  {"name", &message.name},
                                  {"reasoning_content", &message.reasoning}}) {
    if (!text->empty()) entries.emplace_back(key, MarkedText(*text, true));
  }
  jinja::List calls;
  for (const ToolCall& call : message.tool_calls) {
    // Templates want the arguments as an object, where OpenAI's API has text.
    const auto arguments =
        parse_ordered_json(call.arguments, fmt::format("the arguments of a call in message {}", number));
    const jinja::Dict function{{"name", MarkedText(call.name, true)}, {"arguments", typed_value(arguments)}};
    calls.emplace_back(jinja::Dict{{"id", MarkedText(call.id, true)}, {"type", "function"}, {"function", function}});
  }
  if (!calls.empty()) entries.emplace_back("tool_calls", std::move(calls));
  return entries;
}

}  // namespace

ChatFormat ChatFormat::load(const fs::path& folder) {
  const json config = read_if_present(folder / "tokenizer_config.json");
  ChatFormat format;
  format.template_ = load_template(folder, config);
  add_special_tokens(config, format.special_tokens_);
  // Only configs from before `added_tokens_decoder` keep their special tokens apart.
  if (!config.contains("added_tokens_decoder")) {
    add_special_tokens(read_if_present(folder / "special_tokens_map.json"), format.special_tokens_);
  }
  return format;
}

ChatFormat ChatFormat::load(const Gguf& file) {
  const json settings = file.metadata("tokenizer.");
  const json& source = member(settings, "chat_template");
  if (!source.is_string()) fail("{} has no chat template: is it a base model?", file.origin());
  ChatFormat format;
  format.template_ = std::make_shared<jinja::Template>(file.origin() + " (chat_template)", source.get<std::string>());

  const std::vector<std::string_view> tokens = file.strings("tokenizer.ggml.tokens");
  for (const auto& [name, key] : {std::pair("bos", "bos"), {"eos", "eos"}, {"unk", "unknown"}, {"pad", "padding"}}) {
    const json& id = member(settings, fmt::format("ggml.{}_token_id", key));
    if (id.is_null()) continue;
    if (!id.is_number_integer() || id.get<uint64_t>() >= tokens.size()) {
      fail("{}: tokenizer.ggml.{}_token_id is not one of its {} tokens", file.origin(), key, tokens.size());
    }
    format.special_tokens_[fmt::format("{}_token", name)] = tokens[id.get<size_t>()];
  }
  return format;
}

MarkedText ChatFormat::render_marked(std::span<const Message> messages, const ChatExtras& extras) const {
  if (messages.empty()) fail("the conversation has no messages");
  jinja::List list;
  for (const Message& message : messages) list.emplace_back(message_value(message, list.size() + 1, extras.in_parts));
  const jinja::Value tools =
      extras.tools.empty() ? nullptr : typed_value(parse_ordered_json(extras.tools, "the list of tools"));
  jinja::Dict variables{
      {"messages", std::move(list)}, {"add_generation_prompt", true}, {"tools", tools}, {"documents", nullptr}};
  for (const auto& [name, text] : special_tokens_) variables.emplace_back(name, text);
  if (!extras.variables.empty()) {
    const jinja::Value own = typed_value(parse_ordered_json(extras.variables, "the template's variables"));
    for (const auto& [name, value] : own.dict()) {
      if (jinja::find_entry(variables, name) != nullptr) fail("the template's variable '{}' can't be set", name.text());
      variables.emplace_back(name, value);
    }
  }
  return template_->render(variables);
}

std::string ChatFormat::render(std::span<const Message> messages, const ChatExtras& extras) const {
  return render_marked(messages, extras).text();
}

std::vector<Token> ChatFormat::encode(const Tokenizer& tokenizer, std::span<const Message> messages,
                                      const ChatExtras& extras) const {
  return tokenizer.encode(render_marked(messages, extras));
}

std::vector<Token> ChatFormat::encode(const Tokenizer& tokenizer, std::span<const Message> messages,
                                      const ChatExtras& extras, const PictureTexts& pictures) const {
  return tokenizer.encode(with_pictures(render_marked(messages, extras), pictures));
}

bool ChatFormat::needs_parts() const {
  const std::vector<Message> probe{{.role = "user", .content = "a probe"}};
  try {
    return !render(probe).contains(probe[0].content);
  } catch (const Error&) {
    return true;
  }
}

std::optional<std::string> ChatFormat::eos_token() const {
  const auto found = special_tokens_.find("eos_token");
  return found == special_tokens_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace spate::hub
