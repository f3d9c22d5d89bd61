#include "base/map.h"
#include "support.h"

#include <pthread.h>

enum { KEYS = 512 };

static struct kt_map map;
static char values[2 * KEYS];
static atomic_bool stop;

START_TEST(random_changes_match_an_array)
{
    void *model[KEYS] = {0};
    uint64_t random = 1;
    size_t wrong = 0, count = 0;

    for (int step = 0; step < 100000; step++) {
        uint64_t index = (uint64_t)(next_fraction(&random) * KEYS), key = index << 12;
        wrong += kt_map_get(&map, key) != model[index];
        count -= model[index] != NULL;
        if (next_fraction(&random) < 0.5) {
            wrong += kt_map_remove(&map, key) != model[index];
            model[index] = NULL;
        } else {
            model[index] = &values[step % KEYS];
            wrong += !kt_map_put(&map, key, model[index]);
            count++;
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(map.count, count);
    kt_map_free(&map);
    ck_assert_ptr_null(kt_map_get(&map, 0));
}
END_TEST

static void *read_keys(void *wrong)
{
    while (!stop) {
        for (uint64_t key = 0; key < 2 * KEYS; key++) {
            void *value = kt_map_get(&map, key);
            bool stays = key < KEYS / 8;
            *(size_t *)wrong += value != &values[key] && (value || stays);
        }
    }
    return NULL;
}

START_TEST(readers_see_right_values_while_the_map_grows_and_shrinks)
{
    pthread_t readers[3];
    size_t wrong[3] = {0};

    for (uint64_t key = 0; key < KEYS / 8; key++)
        kt_map_put(&map, key, &values[key]);
    for (size_t i = 0; i < KT_LENGTH(readers); i++)
        pthread_create(&readers[i], NULL, read_keys, &wrong[i]);
    for (int round = 0; round < 200; round++) {
        for (uint64_t key = KEYS / 8; key < 2 * KEYS; key++)
            kt_map_put(&map, key, &values[key]);
        for (uint64_t key = KEYS / 8; key < 2 * KEYS; key++)
            kt_map_remove(&map, key);
    }
    stop = true;
    for (size_t i = 0; i < KT_LENGTH(readers); i++) {
        pthread_join(readers[i], NULL);
        ck_assert_uint_eq(wrong[i], 0);
    }
}
END_TEST

int main(void)
{
    return run_tests(
        "map", (const TTest *[]){random_changes_match_an_array,
                                 readers_see_right_values_while_the_map_grows_and_shrinks, NULL});
}
