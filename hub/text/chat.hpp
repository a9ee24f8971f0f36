#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spate/hub/text/tokenizer.hpp"

namespace spate::hub {

namespace jinja {
class Template;
}

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  ///< JSON.
};

struct Message {
  std::string role;
  std::string content;
  std::vector<ToolCall> tool_calls;  ///< An assistant's.
  std::string tool_call_id;          ///< Of the call that a tool answers.
  std::string name;
  std::string reasoning;
  std::vector<size_t> pictures;  ///< Where each stands in `content`, in rising order.
};

/// What a template is given besides the messages. The texts are JSON, or empty for none.
struct ChatExtras {
  std::string tools;      ///< An array of functions, as OpenAI's API describes them.
  std::string variables;  ///< An object, such as {"enable_thinking": false}.
  bool in_parts = false;  ///< Every message's content is a list of parts, as that of one with pictures always is.
};

/// How a model that sees has pictures in its prompt.
struct PictureTexts {
  std::string placeholder;                ///< What its template writes for one.
  std::vector<std::string> replacements;  ///< For each of the conversation's.
};

/// How a model wants a conversation written: its chat template, rendered as `transformers` renders it.
class ChatFormat {
 public:
  /// Reads chat_template.jinja, or the template in chat_template.json or tokenizer_config.json, and the special tokens
  /// that it may name.
  static ChatFormat load(const std::filesystem::path& folder);
  static ChatFormat load(const Gguf& file);

  /// The conversation, then the opening of the assistant's reply. Throws an Error when the template refuses it.
  std::string render(std::span<const Message> messages, const ChatExtras& extras = {}) const;
  /// The tokens of `render`, except that a control token typed inside a message stays text.
  std::vector<Token> encode(const Tokenizer& tokenizer, std::span<const Message> messages,
                            const ChatExtras& extras = {}) const;
  /// The same for a conversation with pictures.
  std::vector<Token> encode(const Tokenizer& tokenizer, std::span<const Message> messages, const ChatExtras& extras,
                            const PictureTexts& pictures) const;

  /// Whether the template loses a message whose content is a string, as some of those for pictures do.
  bool needs_parts() const;
  std::optional<std::string> eos_token() const;

 private:
  MarkedText render_marked(std::span<const Message> messages, const ChatExtras& extras) const;

  std::shared_ptr<const jinja::Template> template_;
  std::map<std::string, std::string> special_tokens_;  ///< By name, such as "bos_token".
};

}  // namespace spate::hub
