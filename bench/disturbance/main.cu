#include "disturbed.h"

#include <vector>

static const char USAGE[] =
    "usage: disturbed overlap STREAMS STEPS [events] | handshake | meet streams|branches COUNT\n"
    "               | held same|first|host|green|graph COUNT | awaited KERNELS | upload\n"
    "               | tune 0|1 | pool GRAPHS KERNELS | endure REPLAYS | plain | green-graph\n"
    "               | green-destroy FOLDER | namesakes FOLDER | copying upload|download STEPS\n"
    "Where kernels wait for each other or for the host, set CUDA_MODULE_LOADING=EAGER:\n"
    "loading a kernel waits for the GPU, with no profiler too.\n";

static std::vector<std::string> words;

[[noreturn]] static void refuse()
{
    std::fputs(USAGE, stderr);
    std::exit(2);
}

static const std::string &word(size_t index)
{
    if (index >= words.size())
        refuse();
    return words[index];
}

static const std::string &choice(size_t index, std::initializer_list<const char *> choices)
{
    for (const char *each : choices)
        if (word(index) == each)
            return word(index);
    refuse();
}

static int count(size_t index, int least = 1)
{
    char *end;
    long value = std::strtol(word(index).c_str(), &end, 10);
    if (*end || value < least || value > 100000000)
        refuse();
    return (int)value;
}

int main(int argc, char **argv)
{
    words.assign(argv, argv + argc);
    const std::string &program = word(1);
    if (program == "overlap")
        overlap(count(2, 2), count(3), argc > 4 && choice(4, {"events"}) == "events");
    else if (program == "copying")
        copying(choice(2, {"upload", "download"}) == "upload", count(3));
    else if (program == "handshake")
        handshake();
    else if (program == "meet")
        meet(count(3), choice(2, {"streams", "branches"}) == "branches");
    else if (program == "held")
        held(choice(2, {"same", "first", "host", "green", "graph"}), count(3));
    else if (program == "awaited")
        awaited(count(2));
    else if (program == "upload")
        upload();
    else if (program == "tune")
        tune(choice(2, {"0", "1"}) == "1");
    else if (program == "pool")
        pool(count(2), count(3));
    else if (program == "endure")
        endure(count(2));
    else if (program == "plain")
        plain();
    else if (program == "green-graph")
        green_graph();
    else if (program == "green-destroy")
        green_destroy(word(2));
    else if (program == "namesakes")
        namesakes(word(2));
    else
        refuse();
    return 0;
}
