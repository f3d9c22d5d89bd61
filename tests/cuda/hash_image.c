/* hash_image FILE: prints ktrace's hash of the file, then of a copy in memory with no slack. */
#include "backend/cuda/code/image.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int main(int count, char **arguments)
{
    struct stat status;
    if (count != 2 || stat(arguments[1], &status) != 0)
        return 2;
    FILE *file = fopen(arguments[1], "r");
    if (!file)
        return 2;

    size_t bytes = (size_t)status.st_size;
    char *image = calloc(bytes + 1, 1);
    bool is_read = image && fread(image, 1, bytes, file) == bytes;
    if (is_read)
        printf("%" PRIx64 " %" PRIx64 "\n", kt_image_file_hash(arguments[1]), kt_image_hash(image));
    free(image);
    fclose(file);
    return !is_read;
}
