#include <fmt/format.h>

#include "program.hpp"

namespace spate::test {
namespace {

using namespace std::string_literals;

/// Its kernel leaves the buffers as they came.
class Npy : public ProgramWithDevice {
 protected:
  Npy() {
    write("keep.splash", R"({ keep: {
      f: shader.buffer(f32)  g: shader.buffer(f32)  h: shader.buffer(f16)  b: shader.buffer(bf16)
      i: shader.buffer(i32)  u: shader.buffer(u32)  w: shader.buffer(u64)  v: shader.buffer(vec3f)
      main: fn() {}
    } })");
  }

  const Words keep_{"run", "keep.splash", "keep"};
};

class NumPy : public Npy {
 protected:
  void SetUp() override {
    Npy::SetUp();
    if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with numpy";
    numpy({"write", path("")});
  }

  static std::string numpy(const Words& words) {
    const Finished finished = run_process(
        Words{*environment("SPATE_ORACLE_PYTHON"), "-B", source_path("tests/tools/spate/npy_files.py")} + words);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out;
  }
};

std::string npy_file(std::string_view header, std::string_view elements) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + std::string(header) + std::string(elements);
}

TEST_F(NumPy, EveryDtypeOrderAndVersionConvertsToEveryScalar) {
  std::string counting;
  for (int value = 0; value < 24; ++value) counting += fmt::format(" {}", value);
  const Words files = files_in("good");
  ASSERT_EQ(files.size(), 47U);

  Words words{"run", "all.splash", "all"};
  std::string fields;
  std::string expected;
  for (const char* scalar : {"f32", "f16", "bf16", "i32", "u32", "i64", "u64"}) {
    for (size_t index = 0; index < files.size(); ++index) {
      const std::string name = fmt::format("{}_{}", scalar, index);
      fields += fmt::format("{}: shader.buffer({})\n", name, scalar);
      words = words + Words{fmt::format("{}=good/{}", name, files[index]), "--print", name};
      expected += fmt::format("{}:{}\n", name, counting);
    }
  }
  write("all.splash", fmt::format("{{ all: {{ {} main: fn() {{}} }} }}", fields));
  EXPECT_EQ(succeed(words), expected);

  EXPECT_EQ(succeed(keep_ + Words{"u=bool.npy", "f=scalar.npy", "g=empty.npy", "i=negative.npy", "b=raw.npy", "--print",
                                  "u", "--print", "f", "--print", "g", "--print", "i", "--print", "b"}),
            "u: 1 0\nf: -2.5\ng:\ni: 1 -128\nb: 1.5\n");
}

TEST_F(NumPy, LoadsWhatIsSaved) {
  succeed(keep_ + Words{"f=good/i2 big ↓.npy", "g=scalar.npy", "h=[1.5]", "b=[-2,3]", "i=[-7]", "w=zeros:3", "--save",
                        "f=new é/f.npy", "--save", "g=g.npy", "--save", "h=h.npy", "--save", "b=b.npy", "--save",
                        "i=i.npy", "--save", "w=w.npy"});
  EXPECT_EQ(numpy({"describe", path("new é/f.npy"), path("g.npy"), path("h.npy"), path("b.npy"), path("i.npy"),
                   path("w.npy")}),
            "float32 (2, 3, 4) [22.0, 23.0]\nfloat32 () [-2.5]\nfloat16 (1,) [1.5]\nfloat32 (2,) [-2.0, 3.0]\n"
            "int32 (1,) [-7]\nuint64 (3,) [0, 0]\n");
}

TEST_F(NumPy, WhatCannotConvertIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"u=negative.npy", "negative.npy: element 1 of this \"|i1\" array: -128 is out of range for u32"},
      {"i=scalar.npy", "-2.5 is not a whole number"},
      {"f=huge.npy", "1e+300 is out of range for f32"},
      {"f=raw.npy", "raw bytes"},
      {"v=rows.npy", "takes the room of 4"},
      {"f=complex.npy", "complex numbers"},
      {"f=text.npy", "holds text"},
      {"f=objects.npy", "Python objects"},
      {"f=dates.npy", "dates or times"},
      {"f=records.npy", "records with named fields"},
      {"f=archive.npz", "zip archive"},
  };
  for (const auto& [argument, message] : cases) expect_refusal(keep_ + Words{argument}, 1, message);
}

TEST_F(Npy, ReadsOtherWritersHeadersAndKeepsTheBits) {
  const std::string signalling_nan = "\x01\x00\x80\x7F"s;
  write("a.npy", npy_file(R"({"shape":(1L,),"fortran_order":False,"descr":"=f4"})", signalling_nan));
  succeed(keep_ + Words{"f=a.npy", "--save", "f=b.npy"});
  const std::string saved = read("b.npy");
  EXPECT_EQ(saved.size(), 128U + 4);
  EXPECT_EQ(saved.substr(128), signalling_nan);
}

TEST_F(Npy, ADamagedFileIsRefusedWithItsCause) {
  const auto with_shape = [](std::string_view shape, std::string_view elements) {
    return npy_file(fmt::format("{{'descr': '<f4', 'fortran_order': True, 'shape': {}}}", shape), elements);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "it is empty"},
      {"1,2,3\n", "not a .npy file"},
      {"\x93NUMPY\4\0"s, "version 4"},
      {with_shape("(1,)", "").substr(0, 30), "ends inside its header"},
      {with_shape("(2,)", "1234567"), "needs 8 bytes, and 7 follow"},
      {with_shape("(4294967296, 4294967296)", ""), "needs 73786976294838206464 bytes"},
      {with_shape("(-1,)", ""), "expected a length"},
      {npy_file("{'descr': '<f4'}", ""), "lacks 'fortran_order'"},
  };
  for (const auto& [content, message] : cases) {
    write("a.npy", content);
    expect_refusal(keep_ + Words{"f=a.npy"}, 1, message);
  }
}

}  // namespace
}  // namespace spate::test
