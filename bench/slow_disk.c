/*-------------------------------------------------------------------------
 *
 * slow_disk.c
 *	  A model of a disk with latency, for a server whose files are in memory.
 *
 * Preload this library into the server, with the latency in SLOW_DISK_MICROSECONDS.
 *
 * The disk serves CHANNELS reads at a time, and each takes the latency.  A read starts
 * when a process announces its block with POSIX_FADV_WILLNEED, or else when the process
 * asks for it.  One that follows on from the last of its file is free, as a kernel would
 * have read ahead.  Writes are free, and nothing is cached: shared_buffers is all the
 * memory there is.  Each process has a disk to itself.
 *
 *-------------------------------------------------------------------------
 */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_SIZE		8192
#define CHANNELS		16
#define MAX_FILES		1024

/* A block's announcement is forgotten once this many others have followed it. */
#define REMEMBERED		1024

#define NS_PER_SECOND	INT64_C(1000000000)

typedef struct Announcement
{
	int			file;			/* 0 once the block has been read */
	off_t		offset;
	int64_t		arrival;
}			Announcement;

static int64_t latency;
static int64_t busy_until[CHANNELS];
static unsigned reads_started;
static off_t next_offset[MAX_FILES];

/* A ring.  Those before oldest have all been read. */
static Announcement announcements[REMEMBERED];
static unsigned oldest;
static unsigned newest;

static ssize_t(*real_pread) (int, void *, size_t, off_t);
static ssize_t(*real_preadv) (int, const struct iovec *, int, off_t);

static void
__attribute__((constructor))
set_up(void)
{
	const char *setting = getenv("SLOW_DISK_MICROSECONDS");

	latency = setting ? strtoll(setting, NULL, 10) * 1000 : 0;
	real_pread = dlsym(RTLD_NEXT, "pread");
	real_preadv = dlsym(RTLD_NEXT, "preadv");

	/* Otherwise each sleep would last 50 microseconds longer. */
	prctl(PR_SET_TIMERSLACK, 1);
}

static int64_t
clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* Give a read to the channel that has waited longest, and return when its block arrives. */
static int64_t
start_read(void)
{
	int64_t    *channel = &busy_until[reads_started++ % CHANNELS];
	int64_t		now = clock_now();

	*channel = (*channel > now ? *channel : now) + latency;
	return *channel;
}

static Announcement *
find_announcement(int file, off_t offset)
{
	while (oldest != newest && (announcements[oldest % REMEMBERED].file == 0 || newest - oldest >= REMEMBERED))
		oldest++;

	for (unsigned i = newest; i != oldest; i--)
	{
		Announcement *announcement = &announcements[(i - 1) % REMEMBERED];

		if (announcement->offset == offset && announcement->file == file)
			return announcement;
	}
	return NULL;
}

static void
wait_for_disk(int file, off_t offset, size_t size)
{
	Announcement *announcement;
	int64_t		arrival;

	if (offset % BLOCK_SIZE != 0 || size % BLOCK_SIZE != 0)
		return;

	if ((announcement = find_announcement(file, offset)) != NULL)
	{
		announcement->file = 0;
		arrival = announcement->arrival;
	}
	else
		arrival = offset > 0 && next_offset[file % MAX_FILES] == offset ? 0 : start_read();
	next_offset[file % MAX_FILES] = offset + (off_t) size;

	if (arrival > clock_now())
	{
		struct timespec until = {arrival / NS_PER_SECOND, arrival % NS_PER_SECOND};

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	}
}

/* Only the first block of a range is kept waiting, as the others follow on from it. */
int
posix_fadvise(int file, off_t offset, off_t size, int advice)
{
	if (advice == POSIX_FADV_WILLNEED && find_announcement(file, offset) == NULL)
	{
		Announcement announcement = {file, offset, start_read()};

		announcements[newest++ % REMEMBERED] = announcement;
	}
	return 0;
}

ssize_t
pread(int file, void *buffer, size_t size, off_t offset)
{
	wait_for_disk(file, offset, size);
	return real_pread(file, buffer, size, offset);
}

ssize_t
preadv(int file, const struct iovec *parts, int count, off_t offset)
{
	size_t		size = 0;

	for (int i = 0; i < count; i++)
		size += parts[i].iov_len;
	wait_for_disk(file, offset, size);
	return real_preadv(file, parts, count, offset);
}
