#include "spate/hub/store/store.hpp"

#include <csignal>
#include <cstdlib>
#include <future>
#include <thread>

#include <fcntl.h>
#include <unistd.h>

#include "../formats/oracle.hpp"
#include "mock_hub.hpp"
#include "spate/hub/store/inventory.hpp"
#include "spate/hub/store/progress.hpp"
#include "spate/hub/store/settings.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;
using test::error_of;
using test::MockHub;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kWeights = "model.safetensors";
const std::string kIndex = "model.safetensors.index.json";

/// Every test has its own cache and server, whatever the user's variables say.
class Store : public testing::Test {
 protected:
  Store() {
    for (const char* name :
         {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE", "http_proxy"}) {
      ::unsetenv(name);
    }
    set("HF_HOME", home.path());
    set("HF_ENDPOINT", server.endpoint() + "/");
    set("no_proxy", "127.0.0.1,127.0.0.2");
    std::string weights;
    for (int i = 0; weights.size() < 100'000; ++i) weights += std::to_string(i);
    weights.resize(100'000);
    server.files = {{"config.json", "{}"},
                    {"generation_config.json", "{ }"},
                    {"tokenizer.json", "[1]"},
                    {"tokenizer_config.json", R"({"chat_template": ""})"},
                    {kWeights, weights}};
  }

  static void set(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }
  fs::path fetch(const std::string& model = "owner/model") const { return resolve_model(model, options); }
  std::string fetch_error(const std::string& model = "owner/model") const {
    return error_of([&] { fetch(model); });
  }
  fs::path repository() const { return home.path() / "hub/models--owner--model"; }
  fs::path blob() { return repository() / "blobs" / MockHub::hash_of(kWeights, server.files[kWeights]); }
  fs::path partial() { return blob().string() + ".incomplete"; }

  void expect_whole(const fs::path& folder) {
    for (const auto& [name, content] : server.files) EXPECT_TRUE(read_file(folder / name) == content) << name;
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), server.files.size());
  }

  std::vector<std::string> weight_ranges() {
    std::vector<std::string> ranges;
    for (const auto& request : server.take_requests()) {
      if (request.to_storage) ranges.push_back(request.range);
    }
    return ranges;
  }

  std::string run_huggingface_hub() {
    std::vector<std::string> names;
    names.reserve(server.files.size());
    for (const auto& [name, content] : server.files) names.push_back(name);
    return test::run_oracle("tests/hub/store/cache_oracle.py", names);
  }

  test::ScratchFolder home;
  MockHub server;
  FetchOptions options{.progress = nullptr, .attempts = 3, .retry_delay = {}};
};

TEST_F(Store, AGgufFileIsAModelAndSoIsAFolderOfOne) {
  const fs::path first = home.write("one/big-00001-of-00002.gguf", "x");
  const fs::path second = home.write("one/big-00002-of-00002.gguf", "x");
  EXPECT_EQ(fetch(second), second);
  EXPECT_EQ(fetch(first.parent_path()), first);
  const fs::path blob = home.write("one/sha256-1234", "GGUF and more");
  EXPECT_EQ(fetch(blob), blob);
  home.write("one/small.GGUF", "x");
  EXPECT_THAT(fetch_error(first.parent_path()), HasSubstr("name one: big-00001-of-00002.gguf, small.GGUF"));
}

TEST_F(Store, AnOnnxFileIsAModelAndSoIsAFolderOfOne) {
  const fs::path file = home.write("one/det.onnx", "x");
  EXPECT_EQ(fetch(file), file);
  EXPECT_EQ(fetch(file.parent_path()), file);
  home.write("one/rec.onnx", "x");
  EXPECT_THAT(fetch_error(file.parent_path()), HasSubstr("name one: det.onnx, rec.onnx"));

  server.files = {{"det.onnx", "network"}};
  EXPECT_EQ(read_file(fetch("owner/model/det.onnx")), "network");
  ASSERT_EQ(stored_models().size(), 1);
  EXPECT_EQ(stored_models()[0].name, "owner/model/det.onnx");
}

TEST_F(Store, ARepositoryFromPaddlePaddleIsFetchedOnce) {
  server.files = {{"inference.onnx", "network"}, {"inference.yml", "settings"}};
  const fs::path folder = fetch();
  expect_whole(folder);
  server.take_requests();
  EXPECT_EQ(fetch(), folder);
  EXPECT_THAT(server.take_requests(), IsEmpty());
  ASSERT_EQ(stored_models().size(), 1);
  EXPECT_EQ(stored_path("owner/model"), folder);
}

TEST_F(Store, AGgufFileIsFetchedWithTheRestOfItsSplit) {
  server.files = {{"q4-00001-of-00002.gguf", "first"}, {"q4-00002-of-00002.gguf", "second"}};
  const std::string model = "owner/model/q4-00001-of-00002.gguf";
  const fs::path file = fetch(model);
  EXPECT_EQ(read_file(file), "first");
  expect_whole(file.parent_path());
  server.take_requests();
  EXPECT_EQ(fetch(model), file);
  EXPECT_THAT(server.take_requests(), IsEmpty());
  EXPECT_THAT(fetch_error("owner/model/q8.gguf"), HasSubstr("q8.gguf"));
}

TEST_F(Store, UsesFoldersAsTheyAre) {
  const fs::path file = home.write("my-model/config.json", "{}");
  EXPECT_EQ(fetch(file.parent_path()), file.parent_path());
  EXPECT_EQ(fetch(file), file.parent_path());
  EXPECT_THAT(fetch_error(home.path() / "my-modle"),
              HasSubstr("did you mean the folder " + file.parent_path().string()));
  for (const char* name : {"", "./none", "a/b/c", "a/../b", "a--b", "a b"}) {
    EXPECT_THAT(fetch_error(name), HasSubstr("nor is it a repository id"));
  }
  EXPECT_THAT(server.take_requests(), IsEmpty());
}

TEST_F(Store, RefusesAFileOfWeightsThatItsFolderWouldNotGive) {
  const fs::path shard = home.write("my-model/part.safetensors", "x");
  home.write("my-model/model.safetensors.index.json", R"({"weight_map": {"a": "part.safetensors"}})");
  EXPECT_EQ(fetch(shard), shard.parent_path());
  EXPECT_EQ(fetch(home.write("my-model/model.safetensors", "x")), shard.parent_path());
  for (const fs::path& other : {shard, home.write("my-model/tuned.safetensors", "x")}) {
    EXPECT_THAT(fetch_error(other), HasSubstr(other.string() + " wouldn't be read"));
  }
}

TEST_F(Store, FetchesOnceAndThenNeedsNoNetwork) {
  server.files["pytorch_model.bin"] = "not wanted";
  const fs::path folder = fetch();
  server.files.erase("pytorch_model.bin");
  EXPECT_EQ(folder, repository() / "snapshots" / server.commit);
  expect_whole(folder);
  EXPECT_EQ(fs::canonical(folder / kWeights), fs::canonical(blob()));
  server.take_requests();
  EXPECT_EQ(fetch(), folder);
  EXPECT_THAT(server.take_requests(), IsEmpty());

  fs::remove(blob());
  expect_whole(fetch());
}

TEST_F(Store, RefreshKeepsUnchangedBlobs) {
  fetch();
  server.take_requests();
  server.commit = std::string(40, 'b');
  server.files["config.json"] = "[]";
  options.refresh = true;
  expect_whole(fetch());
  EXPECT_THAT(weight_ranges(), IsEmpty());
  EXPECT_EQ(read_file(repository() / "refs/main"), server.commit);
}

TEST_F(Store, FetchesShardsAndFollowsARename) {
  server.files.erase(kWeights);
  server.files[kIndex] = R"({"weight_map": {"x": "a.safetensors", "y": "b.safetensors"}})";
  server.files["a.safetensors"] = "first";
  EXPECT_THAT(fetch_error("old/model"), HasSubstr("has no b.safetensors"));
  server.files["b.safetensors"] = "second";
  expect_whole(fetch("old/model"));
}

TEST_F(Store, CompletesOptionalFilesWhenItCan) {
  const fs::path folder = fetch();
  fs::remove(folder / "generation_config.json");
  server.failures = 1;
  EXPECT_EQ(fetch(), folder);
  EXPECT_FALSE(fs::exists(folder / "generation_config.json"));
  expect_whole(fetch());
}

TEST_F(Store, StaysOffline) {
  set("HF_HUB_OFFLINE", "True");
  EXPECT_THAT(fetch_error(), HasSubstr("HF_HUB_OFFLINE is set"));
  EXPECT_THAT(server.take_requests(), IsEmpty());
  set("HF_HUB_OFFLINE", "0");
  fetch();
  set("HF_HUB_OFFLINE", "1");
  expect_whole(fetch());
  fs::remove(blob());
  EXPECT_THAT(fetch_error(), HasSubstr("lacks its model.safetensors"));
}

TEST_F(Store, ResumesDroppedConnections) {
  server.failures = 2;
  server.drop_after = 20'000;
  expect_whole(fetch());
  EXPECT_THAT(weight_ranges(), ElementsAre("", "bytes=20000-", "bytes=40000-", "bytes=60000-", "bytes=80000-"));
}

TEST_F(Store, GivesUpWithoutProgressAndStartsAgainWithoutRanges) {
  server.drop_after = 20'000;
  server.ignores_ranges = true;
  EXPECT_THAT(fetch_error(), HasSubstr("can't fetch the model 'owner/model'"));
  EXPECT_FALSE(fs::exists(blob()));
  EXPECT_EQ(fs::file_size(partial()), 20'000);
  server.drop_after = SIZE_MAX;
  expect_whole(fetch());
}

TEST_F(Store, ResumesAfterAKill) {
  // The program runs this test again, as the one to be killed.
  if (const auto endpoint = environment("SPATE_TEST_ENDPOINT")) {
    set("HF_ENDPOINT", *endpoint);
    set("HF_HOME", *environment("SPATE_TEST_HOME"));
    write_file(fs::path(*environment("HF_HOME")) / "pid", std::to_string(::getpid()));
    fetch();
    return;
  }
  server.drop_after = 30'000;
  server.before_drop = [this, path = partial()] {
    for (int tries = 0; tries < 3000 && fs::file_size(path) < 30'000; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    ::kill(std::stoi(read_file(home.path() / "pid")), SIGKILL);
  };
  const auto child = test::run_process({fs::read_symlink("/proc/self/exe"), "--gtest_filter=Store.ResumesAfterAKill"},
                                       {"SPATE_TEST_ENDPOINT=" + server.endpoint(),
                                        "SPATE_TEST_HOME=" + home.path().string(), "TMPDIR=" + home.path().string()});
  ASSERT_EQ(child.status, 128 + SIGKILL) << child.out;
  EXPECT_FALSE(fs::exists(blob()));
  server.drop_after = SIZE_MAX;
  expect_whole(fetch());
  EXPECT_THAT(weight_ranges(), ElementsAre("", "bytes=30000-"));
}

TEST_F(Store, MendsAnyPartialFile) {
  fetch();
  for (const bool announces_size : {true, false}) {
    server.announces_size = announces_size;
    for (const std::string& left : {std::string("wrong"), server.files[kWeights], std::string(200'000, 'x')}) {
      fs::remove(blob());
      write_file(partial(), left);
      expect_whole(fetch());
      EXPECT_FALSE(fs::exists(partial()));
    }
  }
}

TEST_F(Store, KeepsNothingOfADamagedFile) {
  server.corrupts = true;
  EXPECT_THAT(fetch_error(), HasSubstr("model.safetensors arrived damaged"));
  EXPECT_FALSE(fs::exists(blob()) || fs::exists(partial()) || fs::exists(repository() / "refs/main"));
}

TEST_F(Store, TwoAtOnceDownloadOnce) {
  auto other = std::async(std::launch::async, [&] { return fetch(); });
  expect_whole(fetch());
  expect_whole(other.get());
  EXPECT_THAT(weight_ranges(), ElementsAre(""));
}

TEST_F(Store, SendsTheTokenOnlyToTheEndpoint) {
  server.required_token = "hf_mock";
  EXPECT_THAT(fetch_error(), HasSubstr("gated"));
  server.take_requests();
  home.write("token", "hf_mock\r\n");
  expect_whole(fetch());
  for (const auto& request : server.take_requests()) {
    EXPECT_EQ(request.authorization, request.to_storage ? "" : "Bearer hf_mock");
  }
  options.refresh = true;
  set("HF_TOKEN", "hf_other");
  EXPECT_THAT(fetch_error(), HasSubstr("gated"));
  set("HF_TOKEN", "two\nlines");
  EXPECT_THAT(fetch_error(), HasSubstr("one word"));
}

TEST_F(Store, GoesThroughAProxy) {
  // The mock answers a proxy's requests only with a refusal, which shows that they reach it.
  MockHub proxy;
  proxy.failures = options.attempts;
  set("no_proxy", "");
  set("NO_PROXY", "");
  set("http_proxy", proxy.endpoint());
  EXPECT_THAT(fetch_error(), HasSubstr("status 503"));
  EXPECT_EQ(proxy.take_requests().size(), options.attempts);
  EXPECT_THAT(server.take_requests(), IsEmpty());
}

TEST_F(Store, ExplainsRefusals) {
  EXPECT_THAT(fetch_error("owner/modle"), HasSubstr("no such repository"));
  server.files.erase(kWeights);
  EXPECT_THAT(fetch_error(), HasSubstr("has neither model.safetensors"));
  options.revision = "v2";
  EXPECT_THAT(fetch_error(), HasSubstr("no revision 'v2'"));
  set("HF_ENDPOINT", "no address");
  EXPECT_THAT(fetch_error(), HasSubstr("not an http or https address"));
}

TEST_F(Store, KeepsNamesInsideTheCache) {
  server.forced_etag = "../../../escaped";
  EXPECT_THAT(fetch_error(), HasSubstr("is not a hash"));
  server.forced_etag = "";
  server.files.erase(kWeights);
  server.files[kIndex] = R"({"weight_map": {"x": "../../../../escaped.safetensors"}})";
  EXPECT_THAT(fetch_error(), HasSubstr("not a .safetensors file beside it"));
  server.commit = "../../../escaped";
  EXPECT_THAT(fetch_error(), HasSubstr("gives the commit"));
  options.revision = "../../../escaped";
  EXPECT_THAT(fetch_error(), HasSubstr("not a valid revision"));
  EXPECT_EQ(std::distance(fs::directory_iterator(home.path()), {}), 1);
}

TEST_F(Store, FindsTheCacheByTheUsualVariables) {
  ::unsetenv("HF_HOME");
  set("XDG_CACHE_HOME", home.path());
  EXPECT_EQ(HubSettings::from_environment().cache, home.path() / "huggingface/hub");
  set("HF_HUB_CACHE", home.path() / "models");
  EXPECT_EQ(HubSettings::from_environment().cache, home.path() / "models");
  EXPECT_EQ(HubSettings::from_environment().token_file, home.path() / "huggingface/token");
}

TEST_F(Store, SharesTheCacheWithHuggingfaceHub) {
  if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with huggingface_hub";
  set("HF_ENDPOINT", server.endpoint());
  const fs::path theirs = run_huggingface_hub();
  server.take_requests();
  EXPECT_EQ(fetch(), theirs);
  EXPECT_THAT(server.take_requests(), IsEmpty());

  fs::remove_all(home.path() / "hub");
  const fs::path ours = fetch();
  set("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(run_huggingface_hub(), ours);
}

void show_download(std::FILE* out) {
  Progress progress(out, "weights", 100'000'000);
  progress.start(30'000'000);
  for (uint64_t done = 30'000'000; done <= 100'000'000; done += 100'000) progress.update(done);
}

TEST(Progress, WritesAFewLinesToAFile) {
  const test::ScratchFolder folder;
  std::FILE* out = std::fopen((folder.path() / "log").c_str(), "w");
  show_download(out);
  std::fclose(out);
  EXPECT_EQ(read_file(folder.path() / "log"),
            "Downloading weights (100.0 MB), resuming after 30.0 MB\nweights: 50%\nweights: 75%\nweights: 100%\n");
}

TEST(Progress, DrawsABarOnATerminal) {
  const int screen = ::posix_openpt(O_RDWR | O_NOCTTY);
  if (screen < 0 || ::unlockpt(screen) != 0) GTEST_SKIP() << "there are no pseudo-terminals";
  std::FILE* out = ::fdopen(::open(::ptsname(screen), O_WRONLY | O_NOCTTY), "w");
  ASSERT_NE(out, nullptr);
  show_download(out);
  std::string shown;
  for (char letter = 0; letter != '\n' && ::read(screen, &letter, 1) == 1;) shown += letter;
  std::fclose(out);
  ::close(screen);
  EXPECT_THAT(shown, HasSubstr("[######              ]  30% of 100.0 MB\x1B[K\rweights"));
  EXPECT_THAT(shown, HasSubstr("[####################] 100%"));
}

}  // namespace
}  // namespace spate::hub
