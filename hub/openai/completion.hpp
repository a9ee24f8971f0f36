#pragma once

#include "spate/hub/host/catalog.hpp"
#include "spate/hub/http/fields.hpp"
#include "spate/hub/openai/reply.hpp"

// What the two routes that generate text have in common.
namespace spate::hub::openai {

struct CompletionOptions {
  /// Takes the members that both routes have.
  static CompletionOptions read(http::Fields& body);

  std::string model;
  ReplyOptions reply;
  ReplyFormat format;
  uint32_t choices = 1;                  ///< For each prompt.
  std::optional<uint32_t> alternatives;  ///< With any, log probabilities are given.
  bool stream = false;
  bool stream_usage = false;
};

/// Turns the pieces of one reply into a route's own form of a choice.
class ChoiceWriter {
 public:
  virtual ~ChoiceWriter() = default;

  /// Gives the choices of the chunks that stream it. It may end the reply early, by setting the piece's `finish`.
  virtual std::vector<http::Json> add(Piece& piece) = 0;
  /// After the last piece of a reply that isn't streamed.
  virtual http::Json whole() const = 0;
};

struct CompletionForm {
  std::string id_prefix;
  std::string object;
  std::string chunk_object;
  std::string prompt_parameter;
  std::function<std::unique_ptr<ChoiceWriter>(size_t prompt)> make_writer;
};

/// Generates each prompt's choices together. `places` are the queue's.
http::Answer complete(ServedChat& model, const CompletionOptions& options, std::vector<Prompt> prompts,
                      const std::shared_ptr<void>& places, const CompletionForm& form, const http::Call& call);

}  // namespace spate::hub::openai
