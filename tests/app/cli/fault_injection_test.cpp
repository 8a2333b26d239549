// Killed processes and full disks neither destroy saved files nor leave processes or temporary
// files behind.
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Shell functions for the scripts below. $main is the process id of Loopwright, and $children has
/// those of its child processes.
constexpr const char* processFunctions = R"sh(
# wait_until SECONDS COMMAND... polls COMMAND. On timeout it kills Loopwright's processes and fails.
wait_until() {
    deadline=$(($(date +%s) + $1))
    shift
    until "$@"; do
        if [ "$(date +%s)" -ge $deadline ]; then
            echo "timed out waiting for $*" >&2
            kill -KILL $main $children
            exit 1
        fi
        sleep 0.02
    done
}
start_loopwright() { "$lw" "$@" 2>errors & main=$!; }
find_children() { kill -0 $main || exit 1; children=$(pgrep -P $main -f "$1"); }
# Starting a worker and compiling a kernel take a fraction of this CPU time, whatever the load.
is_kernel_running() { find_children loopwright-worker && ps -o times= $children | awk '$1 >= 2' | grep -q .; }
have_children_exited() { ! ps -o stat= $children | grep -qv ^Z; }
)sh";

class FaultInjection : public testing::Test {
protected:
    std::string runScript(const std::string& script) const {
        return sandbox.runShell("lw='" PROGRAM_PATH "' matmul='" +
                                getExamplePath("matmul").string() + "'\n" + processFunctions +
                                script);
    }

    Sandbox sandbox;
};

TEST_F(FaultInjection, KilledWorkerGivesErrorAndNoMeasurement) {
    EXPECT_THAT(
        runScript(R"(start_loopwright run "$matmul" --param n=4000 --json
        wait_until 120 find_children loopwright-worker
        kill -KILL $children; wait $main || echo exit $?; cat errors)"),
        AllOf(HasSubstr("exit 3"), HasSubstr("its process was killed"), Not(HasSubstr("speedup"))));
}

// An idle worker would exit anyway, at the end of its standard input.
TEST_F(FaultInjection, KillingProgramTerminatesBusyWorker) {
    EXPECT_NO_THROW(runScript(R"(start_loopwright run "$matmul" --param n=4000
        wait_until 120 is_kernel_running
        kill -KILL $main
        wait_until 10 have_children_exited)"));
}

// Opening the FIFO for writing blocks until the front end opens it. The front end then blocks in
// reading it for as long as the script runs.
TEST_F(FaultInjection, KillingProgramTerminatesBlockedFrontEnd) {
    sandbox.writeTextFile("blocks.c", "#include \"pipe.h\"\n");
    EXPECT_NO_THROW(runScript(R"(mkfifo pipe.h
        start_loopwright info blocks.c
        wait_until 120 find_children loopwright-clang
        exec 3>pipe.h
        kill -KILL $main
        wait_until 10 have_children_exited)"));
}

// A write past the file size limit kills the program or, if SIGXFSZ is ignored, fails as on a full
// disk.
TEST_F(FaultInjection, TruncatedSavePreservesOldFile) {
    for (const std::string name : {"k.loopwright", "k.jscop", "k.c", "k.mlir", "k.png", "k.svg"}) {
        SCOPED_TRACE(name);
        const bool isImage = name == "k.png" || name == "k.svg";
        const std::string saveCommand = std::string("ulimit -c 0; ulimit -f 1; \"$lw\" ") +
                                        (isImage ? "render --view nest" : "export") +
                                        " \"$matmul\" --steps 'tile S1.i=32 S1.j=32' -o out/" +
                                        name + " 2>&1 || echo exit $?";
        sandbox.writeTextFile("out/" + name, "earlier work");
        EXPECT_THAT(runScript(saveCommand), HasSubstr("exit 153"));
        EXPECT_THAT(runScript("trap '' XFSZ; " + saveCommand),
                    AllOf(HasSubstr(name + ": cannot write the file: File too large"),
                          HasSubstr("exit 2")));
        EXPECT_EQ(sandbox.readTextFile("out/" + name), "earlier work");
        EXPECT_EQ(runScript("ls -A out; rm -r out"), name + '\n');
    }
}

TEST_F(FaultInjection, TruncatedArrayIsNotSaved) {
    EXPECT_THAT(runScript(R"(trap '' XFSZ; ulimit -f 1
        "$lw" run "$matmul" --param n=20 --outputs out 2>&1 || echo exit $?; echo "[$(ls -A out)]")"),
                AllOf(HasSubstr(".npy: cannot write the file: File too large"), HasSubstr("[]"),
                      Not(HasSubstr("checked"))));
}

TEST_F(FaultInjection, NamesInIrAreEscaped) {
    sandbox.writeTextFile("k.ll", R"(
@_local_id_x = external global i32
define void @"k*/ <b>&\22\0A#error"(ptr %"a); abort(); /*<i>") {
  %id = load i32, ptr @_local_id_x
  %element = getelementptr float, ptr %"a); abort(); /*<i>", i32 %id
  store float 1.0, ptr %element
  ret void
})");
    EXPECT_THAT(runScript(R"(launch='k.ll --global 8 --local 8'
        "$lw" run $launch --outputs out; ls out
        "$lw" export $launch -o k.c; gcc -Wall -Werror -c k.c; nm k.o
        "$lw" export $launch -o k.mlir; mlir-opt-22 k.mlir > parsed
        for view in nest dataflow memory; do "$lw" render $launch --view $view -o k.svg; grep -o '<[bi]>' k.svg || true; done)"),
                AllOf(HasSubstr("checked"), HasSubstr(".npy"), Not(HasSubstr("U abort")),
                      Not(HasSubstr("<b>")), Not(HasSubstr("<i>"))));
}

} // namespace
} // namespace lw::test
