#include "spate/compiler/frontends/cuda/messages.hpp"

#include "spate/compiler/base/bytes.hpp"
#include "spate/compiler/base/fail.hpp"

namespace spate::cuda_frontend {
namespace {

constexpr uint64_t kMessageVersion = 1;

ByteWriter start_writing() {
  ByteWriter out;
  out.number(kMessageVersion);
  return out;
}

ByteReader start_reading(std::string_view bytes) {
  ByteReader in(bytes, "a message between spate and spate-cuda");
  if (in.number() != kMessageVersion) fail("spate and spate-cuda are of different versions; install them together");
  return in;
}

void write_span(ByteWriter& out, const Span& span) {
  out.text(span.file != nullptr ? span.file->path() : "");
  for (const uint32_t part : {span.line, span.column, span.length}) out.number(part);
}

Span read_span(ByteReader& in, const FindFile& find_file) {
  const std::string path(in.text());
  return {
      .file = path.empty() ? nullptr : find_file(path), .line = in.word(), .column = in.word(), .length = in.word()};
}

void write_diagnostics(ByteWriter& out, const std::vector<Diagnostic>& diagnostics) {
  out.number(diagnostics.size());
  for (const Diagnostic& diagnostic : diagnostics) {
    out.choice(diagnostic.severity);
    write_span(out, diagnostic.span);
    out.text(diagnostic.message);
    out.text(diagnostic.help);
    out.number(diagnostic.notes.size());
    for (const Note& note : diagnostic.notes) {
      write_span(out, note.span);
      out.text(note.message);
    }
  }
}

std::vector<Diagnostic> read_diagnostics(ByteReader& in, const FindFile& find_file) {
  std::vector<Diagnostic> diagnostics(in.count());
  for (Diagnostic& diagnostic : diagnostics) {
    diagnostic = {.severity = in.choice(Severity::Error),
                  .span = read_span(in, find_file),
                  .message = std::string(in.text()),
                  .help = std::string(in.text()),
                  .notes = std::vector<Note>(in.count())};
    for (Note& note : diagnostic.notes) note = {read_span(in, find_file), std::string(in.text())};
  }
  return diagnostics;
}

void write_texts(ByteWriter& out, const std::vector<std::string>& texts) {
  out.number(texts.size());
  for (const std::string& text : texts) out.text(text);
}

std::vector<std::string> read_texts(ByteReader& in) {
  std::vector<std::string> texts(in.count());
  for (std::string& text : texts) text = in.text();
  return texts;
}

}  // namespace

std::string encode(const Request& request) {
  const Options& options = request.options;
  ByteWriter out = start_writing();
  out.text(request.path);
  out.text(request.text);
  write_texts(out, options.include_folders);
  for (const auto* pairs : {&options.defines, &options.attributes}) {
    out.number(pairs->size());
    for (const auto& [name, value] : *pairs) {
      out.text(name);
      out.text(value);
    }
  }
  out.number(options.workgroup_size ? 1 : 0);
  if (options.workgroup_size) {
    for (const uint32_t side : *options.workgroup_size) out.number(side);
  }
  return out.take();
}

Request decode_request(std::string_view bytes) {
  ByteReader in = start_reading(bytes);
  Request request{.path = std::string(in.text()), .text = std::string(in.text())};
  Options& options = request.options;
  options.include_folders = read_texts(in);
  for (auto* pairs : {&options.defines, &options.attributes}) {
    pairs->resize(in.count());
    for (auto& [name, value] : *pairs) {
      name = in.text();
      value = in.text();
    }
  }
  if (in.flag()) options.workgroup_size = {in.word(), in.word(), in.word()};
  in.expect_end();
  return request;
}

std::string encode(const Reply& reply) {
  ByteWriter out = start_writing();
  write_texts(out, reply.headers);
  write_diagnostics(out, reply.diagnostics);
  out.number(reply.kernels.size());
  for (const KernelReply& kernel : reply.kernels) {
    out.attributes(kernel.attributes);
    write_diagnostics(out, kernel.diagnostics);
    out.text(kernel.ir);
  }
  return out.take();
}

Reply decode_reply(std::string_view bytes, const FindFile& find_file) {
  ByteReader in = start_reading(bytes);
  Reply reply{.headers = read_texts(in),
              .diagnostics = read_diagnostics(in, find_file),
              .kernels = std::vector<KernelReply>(in.count())};
  for (KernelReply& kernel : reply.kernels) {
    kernel = {
        .attributes = in.attributes(), .diagnostics = read_diagnostics(in, find_file), .ir = std::string(in.text())};
  }
  in.expect_end();
  return reply;
}

}  // namespace spate::cuda_frontend
