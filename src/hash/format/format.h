/*-------------------------------------------------------------------------
 *
 * format.h
 *	  The disk format of a fasthash index.
 *
 * Block 0 is the metapage.  The rest of the file is cut into groups of
 * 2^group_shift blocks, each of which starts with its bitmap page:
 *
 * 	meta | bitmap | ... | bitmap | ...
 *
 * Any other block is a slot, which holds a bucket's first page or a buffer page,
 * or waits to, or else is an overflow, posting or free page.
 *
 * Every page starts with an FhPageHead of 64 bytes.  With 8 kB blocks:
 *
 * 	offset	bucket, overflow	posting leaf	posting inner	bitmap
 * 	64		800 tags			1327 TIDs		677 FhBranch	bits
 * 	1664	dead marks
 * 	1792	800 FhBody
 * 	8026						dead marks
 *
 * An entry is a 32-bit hash and a TID.  The hash's low half is the tag, which
 * is all that a search has to read; the rest is the body.  Tags grow upwards
 * and bodies downwards from the page's end, FH_STRIDE entries at a time, and
 * pd_lower and pd_upper follow them.  No hash has a zero tag, so the first
 * zero tag ends the entries, and an insert has no count to update.
 *
 * A buffer page is laid out as a bucket's, but has no flag, link or pointer.
 *
 * With FH_FEATURE_PACKED, a bucket page, an overflow page or a posting leaf can
 * also have lists, in its special space.  A list is 1 to FH_LIST_TIDS rows of
 * one hash, coded as list.h describes.  The entries above, called plain, then
 * have a smaller page to themselves, and their capacity and marks follow suit:
 *
 * 	head | tags -> | marks | list marks | <- bodies | special space
 * 	head | TIDs -> | marks | list marks |           | special space
 *
 * 	special space:	list tags | FhListItems | zeros | ... | list 1 | list 0
 *
 * A page's lists are in order of hash and TID, and do not overlap.  The size of
 * the special space is fh_special_size().  Lists change only when the page is
 * rewritten, and new entries are appended as plain ones.  So a hash can have
 * both, on any pages of its chain.  A pointer is always plain.
 *
 * Dead marks always lie between pd_lower and pd_upper.  They are hints, and
 * are never logged.  They do reach the disk, so their places are part of the
 * format.  Fields called spare are zero, unless a feature or an
 * extra has given them a use.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_FORMAT_H
#define FH_FORMAT_H

#include "storage/bufpage.h"
#include "storage/itemptr.h"

#define FH_MAGIC			0xFA57A5B1
#define FH_VERSION			1

/* Some columns are hashed with the seed; see seeded_columns. */
#define FH_FEATURE_SEEDED	0x0001

/* Some entries are in a write buffer; see nbuffers. */
#define FH_FEATURE_BUFFER	0x0002

/* Pages may have lists; see nlists and saving. */
#define FH_FEATURE_PACKED	0x0004

#define FH_KNOWN_FEATURES	(FH_FEATURE_SEEDED | FH_FEATURE_BUFFER | FH_FEATURE_PACKED)

/*
 * The keys hold row types; see row_shape.  This is an extra, as a reader that
 * ignores it reads and writes the same entries.  What such a reader writes while
 * the types have another shape is wrong, as it would be without the record.
 */
#define FH_EXTRA_ROW_SHAPE	0x0001

#define FH_KNOWN_EXTRAS		FH_EXTRA_ROW_SHAPE

#define FH_META_BLOCK		0

typedef enum FhPageKind
{
	FH_META = 0xFA01,
	FH_BITMAP,
	FH_BUCKET,
	FH_OVERFLOW,
	FH_POSTING,
	FH_FREE,					/* a page of zeros is free, too */
	FH_BUFFER
} FhPageKind;

/* Flag of a bucket page: its chain may hold pointers to posting trees. */
#define FH_HAS_POINTERS		0x0001

typedef struct FhPageHead
{
	char		standard[SizeOfPageHeaderData];
	uint16		kind;
	uint16		flags;

	/*
	 * The bucket's number on its pages, where 0 would mean that the page owns
	 * no hashes; a buffer page's own number; the hash on a posting page; the
	 * group on a bitmap page.
	 */
	uint32		owner;
	BlockNumber next;			/* in a bucket's chain, else invalid */

	/* Position in a bucket's chain, or height above a posting tree's leaves. */
	uint32		depth;

	/*
	 * On a bucket or buffer page: advances whenever its entries leave the
	 * index, or are rewritten.
	 */
	uint32		generation;

	/* The lists in the special space, and the TIDs in all of them. */
	uint16		nlists;
	uint16		nlisted;
	uint32		spare[4];
} FhPageHead;

#define FH_HEAD_SIZE		64
#define FH_PAGE_ROOM		(BLCKSZ - FH_HEAD_SIZE)

/* Slots are added in steps; see address.h. */
#define FH_MAX_BUCKETS		(1U << 28)
#define FH_MAX_STEPS		768
#define FH_MAX_BUFFERS		(1U << 24)
#define FH_MAX_BUFFER_STEPS	176

#define FH_MIN_GROUP_SHIFT	6
#define FH_MAX_GROUP_SHIFT	(BLCKSZ >= 8192 ? 15 : 14)

#define FH_SAVING_SCALE		65536

/* Follows the head of the metapage. */
typedef struct FhMeta
{
	uint32		magic;
	uint32		version;
	uint32		features;		/* a reader must know every bit that is set */
	uint32		seed;
	uint32		group_shift;
	uint32		base_buckets;	/* made by the build, in hash order ... */
	BlockNumber base_block;		/* ... from this block on */
	uint32		nbuckets;		/* numbered nbuckets to 2 * nbuckets - 1 */
	BlockNumber nblocks;		/* the file may be longer */
	uint32		extras;			/* features that a reader may ignore */
	int64		entries;		/* in chains and in the buffer, roughly */
	int64		dead;			/* how many of those are thought dead */
	uint32		seeded_columns; /* bit i: column i + 1 uses support function 2 */

	/* As for the buckets, with FH_FEATURE_BUFFER; otherwise zero. */
	uint32		base_buffers;
	BlockNumber base_buffer_block;
	uint32		nbuffers;		/* never more than nbuckets */

	/* See opclass/rowshape.c, with FH_EXTRA_ROW_SHAPE; otherwise zero. */
	uint64		row_shape;

	/*
	 * With FH_FEATURE_PACKED; otherwise zero.  Lists can save about this many
	 * parts in FH_SAVING_SCALE of the room that the entries would take as
	 * plain ones.  That was estimated when entries was sampled_entries.  Both
	 * serve only to decide when the index grows.
	 */
	int64		sampled_entries;
	uint32		saving;
	uint32		spare[9];

	/* Block of each step's first slot past the base, or 0 if not added. */
	BlockNumber steps[FH_MAX_STEPS];

	/* Without FH_FEATURE_BUFFER, pd_lower ends the page before these. */
	BlockNumber buffer_steps[FH_MAX_BUFFER_STEPS];
} FhMeta;

typedef struct FhBody
{
	uint16		hash_high;
	ItemPointerData tid;
} FhBody;

/* An entry with this offset is a pointer; its block is a posting root. */
#define FH_POINTER_OFFSET	0xFFFF

#define FH_STRIDE			32

/* An entry takes 10 bytes and a mark bit. */
#define FH_ENTRY_BITS		81
#define FH_ENTRIES_IN(room)	((room) * 8 / FH_ENTRY_BITS / FH_STRIDE * FH_STRIDE)
#define FH_CAPACITY			FH_ENTRIES_IN(FH_PAGE_ROOM)

/* Describes a list.  The counts include those of all lists before it. */
typedef struct FhListItem
{
	uint16		hash_high;
	uint16		nbytes;			/* so the list starts this far from the page's
								 * end */
	uint16		ntids;
} FhListItem;

/* What a list takes besides its code and its marks: a tag and an item. */
#define FH_LIST_OVERHEAD	8

/* The most TIDs in one list, and in all lists of a page. */
#define FH_LIST_TIDS		(BLCKSZ / 32)
#define FH_MAX_LISTED		BLCKSZ

/*
 * A posting tree holds all TIDs of one hash.  An inner page divides its range
 * of TIDs among its children, in order.  A leaf's plain TIDs are in no order.
 */
typedef struct FhBranch
{
	ItemPointerData low;		/* the child's range starts here */
	uint16		spare;
	BlockNumber child;
} FhBranch;

/* A TID takes 6 bytes and a mark bit. */
#define FH_TID_BITS			49
#define FH_TIDS_IN(room)	((room) * 8 / FH_TID_BITS)
#define FH_LEAF_CAPACITY	FH_TIDS_IN(FH_PAGE_ROOM)
#define FH_INNER_CAPACITY	(FH_PAGE_ROOM / 12)
#define FH_MAX_HEIGHT		8

StaticAssertDecl(BLCKSZ >= 4096, "fasthash needs blocks of at least 4 kB");
StaticAssertDecl(sizeof(FhPageHead) == FH_HEAD_SIZE, "page head changed");
StaticAssertDecl(offsetof(FhMeta, entries) == 40, "metapage changed");
StaticAssertDecl(offsetof(FhMeta, seeded_columns) == 56, "metapage changed");
StaticAssertDecl(offsetof(FhMeta, base_buffers) == 60, "metapage changed");
StaticAssertDecl(offsetof(FhMeta, row_shape) == 72, "metapage changed");
StaticAssertDecl(offsetof(FhMeta, saving) == 88, "metapage changed");
StaticAssertDecl(offsetof(FhMeta, steps) == 128, "metapage changed");
StaticAssertDecl(sizeof(FhMeta) <= FH_PAGE_ROOM, "metapage overflows");
StaticAssertDecl(sizeof(FhBody) == 8, "entry changed");
StaticAssertDecl(sizeof(uint16) + sizeof(FhListItem) == FH_LIST_OVERHEAD, "list item changed");
StaticAssertDecl(sizeof(FhBranch) == 12, "branch changed");
StaticAssertDecl(FH_LEAF_CAPACITY * 6 + (FH_LEAF_CAPACITY + 7) / 8 <= FH_PAGE_ROOM,
				 "posting leaf overflows");

static inline FhPageHead *
fh_head(Page page)
{
	return (FhPageHead *) page;
}

/* Bytes in use between the head and the hole. */
static inline int
fh_page_used(Page page)
{
	return ((PageHeader) page)->pd_lower - FH_HEAD_SIZE;
}

static inline void
fh_page_set_used(Page page, int used)
{
	((PageHeader) page)->pd_lower = FH_HEAD_SIZE + used;
}

/* Where the special space starts: at BLCKSZ, unless the page has lists. */
static inline int
fh_page_end(Page page)
{
	return ((PageHeader) page)->pd_special;
}

static inline bool
fh_page_has_lists(Page page)
{
	return fh_head(page)->nlists != 0;
}

/*
 * Return the size of the special space for lists whose codes have nbytes in
 * all.  Its least size lets a search read a whole stride of tags.
 */
static inline int
fh_special_size(int nlists, int nbytes)
{
	return nlists == 0 ? 0 :
		Max((int) TYPEALIGN(8, nlists * FH_LIST_OVERHEAD + nbytes), FH_STRIDE * (int) sizeof(uint16));
}

/* The bytes that lists and their marks leave for plain entries; negative if they do not fit. */
static inline int
fh_room_beside_lists(int special_size, int nlisted)
{
	return FH_PAGE_ROOM - special_size - (nlisted + 7) / 8;
}

static inline int
fh_plain_room(Page page)
{
	return fh_room_beside_lists(BLCKSZ - fh_page_end(page), fh_head(page)->nlisted);
}

/* The most plain entries that a bucket, overflow or buffer page takes. */
static inline int
fh_entry_capacity(Page page)
{
	return likely(!fh_page_has_lists(page)) ? FH_CAPACITY : FH_ENTRIES_IN(fh_plain_room(page));
}

/* The most plain TIDs that a posting leaf takes. */
static inline int
fh_leaf_capacity(Page page)
{
	return FH_TIDS_IN(fh_plain_room(page));
}

/* Move the bounds of a bucket or overflow page to suit count plain entries. */
static inline void
fh_page_set_count(Page page, int count)
{
	int			span = TYPEALIGN(FH_STRIDE, count);

	Assert(span <= fh_entry_capacity(page));
	fh_page_set_used(page, span * sizeof(uint16));
	((PageHeader) page)->pd_upper = fh_page_end(page) - span * sizeof(FhBody);
}

static inline FhMeta *
fh_meta(Page page)
{
	return (FhMeta *) (page + FH_HEAD_SIZE);
}

static inline int
fh_meta_size(const FhMeta *meta)
{
	return meta->features & FH_FEATURE_BUFFER ? sizeof(FhMeta) : offsetof(FhMeta, buffer_steps);
}

static inline bool
fh_has_buffer(const FhMeta *meta)
{
	return meta->nbuffers != 0;
}

static inline bool
fh_is_packed(const FhMeta *meta)
{
	return (meta->features & FH_FEATURE_PACKED) != 0;
}

/* A set bit stands for a block that is in use, or not yet added. */
static inline uint8 *
fh_bits(Page page)
{
	return (uint8 *) (page + FH_HEAD_SIZE);
}

static inline uint16 *
fh_tags(Page page)
{
	return (uint16 *) (page + FH_HEAD_SIZE);
}

static inline FhBody *
fh_body(Page page, int position)
{
	return (FhBody *) (page + fh_page_end(page)) - 1 - position;
}

static inline uint32
fh_hash_at(Page page, int position)
{
	return (uint32) fh_body(page, position)->hash_high << 16 | fh_tags(page)[position];
}

static inline uint8 *
fh_entry_marks(Page page)
{
	return (uint8 *) (fh_tags(page) + fh_entry_capacity(page));
}

static inline ItemPointerData *
fh_leaf_tids(Page page)
{
	return (ItemPointerData *) (page + FH_HEAD_SIZE);
}

static inline uint8 *
fh_leaf_marks(Page page)
{
	return (uint8 *) (fh_leaf_tids(page) + fh_leaf_capacity(page));
}

static inline uint16 *
fh_list_tags(Page page)
{
	return (uint16 *) (page + fh_page_end(page));
}

static inline FhListItem *
fh_list_items(Page page)
{
	return (FhListItem *) (fh_list_tags(page) + fh_head(page)->nlists);
}

static inline uint32
fh_list_hash(Page page, int number)
{
	return (uint32) fh_list_items(page)[number].hash_high << 16 | fh_list_tags(page)[number];
}

/* A bit for each listed TID, in their order.  They start at the byte after the other marks. */
static inline uint8 *
fh_list_marks(Page page)
{
	return fh_head(page)->kind == FH_POSTING ?
		fh_leaf_marks(page) + (fh_leaf_capacity(page) + 7) / 8 :
		fh_entry_marks(page) + fh_entry_capacity(page) / 8;
}

static inline FhBranch *
fh_branches(Page page)
{
	return (FhBranch *) (page + FH_HEAD_SIZE);
}

/* The number of plain TIDs or of branches on a posting page. */
static inline int
fh_posting_count(Page page)
{
	return fh_head(page)->depth == 0 ?
		fh_page_used(page) / (int) sizeof(ItemPointerData) :
		fh_page_used(page) / (int) sizeof(FhBranch);
}

static inline bool
fh_bit(const uint8 *bits, Size position)
{
	return (bits[position / 8] >> (position % 8)) & 1;
}

static inline void
fh_set_bit(uint8 *bits, Size position)
{
	bits[position / 8] |= 1 << (position % 8);
}

static inline void
fh_clear_bit(uint8 *bits, Size position)
{
	bits[position / 8] &= ~(1 << (position % 8));
}

#endif							/* FH_FORMAT_H */
