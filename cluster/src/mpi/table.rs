//! The few functions and constants of MPI that we need, in both binary interfaces.

use std::ffi::{c_int, c_void};

use orthant_locate::Family;

use crate::library::Library;

/// A pointer in Open MPI, and an `int` in MPICH. Each is passed in a register, and read or written
/// at the start of a zeroed word, so on a little-endian machine one type serves for both.
pub(super) type Handle = usize;
pub(super) type Opaque = *mut c_void;
type Flag = *mut c_int;
type OnCopy = unsafe extern "C" fn(Handle, c_int, Opaque, Opaque, Opaque, Flag) -> c_int;
type OnDelete = extern "C" fn(Handle, c_int, Opaque, Opaque) -> c_int;

macro_rules! table {
    (
        functions { $($function:ident = $name:literal ($($argument:ty),*);)* }
        constants { $($constant:ident = $symbol:literal or $number:literal;)* }
    ) => {
        /// The functions return no status here, as MPI ends the job when one of them fails.
        pub(super) struct Table {
            $(pub(super) $function: unsafe extern "C" fn($($argument),*) -> c_int,)*
            $(pub(super) $constant: Handle,)*
        }

        impl Table {
            /// Fails with the name of a symbol that is missing.
            pub(super) fn new(library: Library, family: Family) -> Result<Self, &'static str> {
                Ok(Self {
                    // SAFETY: the signatures are those of the MPI standard.
                    $($function: unsafe { library.function($name) }.ok_or($name)?,)*
                    $($constant: match family {
                        Family::OpenMpi => library.address($symbol).ok_or($symbol)?,
                        Family::Mpich => $number,
                    },)*
                })
            }
        }
    };
}

table! {
    functions {
        initialized = "MPI_Initialized"(Flag);
        finalized = "MPI_Finalized"(Flag);
        init_thread = "MPI_Init_thread"(Opaque, Opaque, c_int, Flag);
        query_thread = "MPI_Query_thread"(Flag);
        is_thread_main = "MPI_Is_thread_main"(Flag);
        finalize = "MPI_Finalize"();
        abort = "MPI_Abort"(Handle, c_int);
        rank = "MPI_Comm_rank"(Handle, Flag);
        size = "MPI_Comm_size"(Handle, Flag);
        split = "MPI_Comm_split"(Handle, c_int, c_int, *mut Handle);
        set_errhandler = "MPI_Comm_set_errhandler"(Handle, Handle);
        create_keyval = "MPI_Comm_create_keyval"(OnCopy, OnDelete, Flag, Opaque);
        set_attr = "MPI_Comm_set_attr"(Handle, c_int, Opaque);
        allreduce = "MPI_Allreduce"(*const u64, *mut u64, c_int, Handle, Handle, Handle);
    }
    constants {
        world = "ompi_mpi_comm_world" or 0x4400_0000;
        own = "ompi_mpi_comm_self" or 0x4400_0001;
        errors_are_fatal = "ompi_mpi_errors_are_fatal" or 0x5400_0000;
        double = "ompi_mpi_double" or 0x4c00_080b;
        long_long = "ompi_mpi_long_long_int" or 0x4c00_0809;
        max = "ompi_mpi_op_max" or 0x5800_0001;
        sum = "ompi_mpi_op_sum" or 0x5800_0003;
        bit_or = "ompi_mpi_op_bor" or 0x5800_0008;
    }
}
