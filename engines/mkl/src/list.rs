//! The one list of MKL's functions.

/// Hands the list of MKL's functions to the macro `$then`.
///
/// A routine has a symbol for each of `f32`, `f64`, `c32` and `c64`, or `none` where a type has no
/// such routine. `T` is the scalar, `Real<T>` its real type, and `Constant<T>` is how CBLAS takes a
/// scalar. Arguments are named as in the manual, since errors quote them. A routine that an older
/// MKL lacks does not stop the loading; calling it gives `Unsupported`.
#[doc(hidden)]
#[macro_export]
macro_rules! functions {
    ($then:ident) => { $then! {
        blas {
            axpy [cblas_saxpy cblas_daxpy cblas_caxpy cblas_zaxpy]
                (n: Int, alpha: Constant<T>, x: *const T, incx: Int, y: *mut T, incy: Int);
            gemv [cblas_sgemv cblas_dgemv cblas_cgemv cblas_zgemv]
                (layout: Layout, trans: Transpose, m: Int, n: Int, alpha: Constant<T>, a: *const T,
                 lda: Int, x: *const T, incx: Int, beta: Constant<T>, y: *mut T, incy: Int);
            hemv [cblas_ssymv cblas_dsymv cblas_chemv cblas_zhemv]
                (layout: Layout, uplo: Triangle, n: Int, alpha: Constant<T>, a: *const T, lda: Int,
                 x: *const T, incx: Int, beta: Constant<T>, y: *mut T, incy: Int);
            hpmv [cblas_sspmv cblas_dspmv cblas_chpmv cblas_zhpmv]
                (layout: Layout, uplo: Triangle, n: Int, alpha: Constant<T>, ap: *const T,
                 x: *const T, incx: Int, beta: Constant<T>, y: *mut T, incy: Int);
            gbmv [cblas_sgbmv cblas_dgbmv cblas_cgbmv cblas_zgbmv]
                (layout: Layout, trans: Transpose, m: Int, n: Int, kl: Int, ku: Int,
                 alpha: Constant<T>, a: *const T, lda: Int, x: *const T, incx: Int,
                 beta: Constant<T>, y: *mut T, incy: Int);
            hbmv [cblas_ssbmv cblas_dsbmv cblas_chbmv cblas_zhbmv]
                (layout: Layout, uplo: Triangle, n: Int, k: Int, alpha: Constant<T>, a: *const T,
                 lda: Int, x: *const T, incx: Int, beta: Constant<T>, y: *mut T, incy: Int);
            trmv [cblas_strmv cblas_dtrmv cblas_ctrmv cblas_ztrmv]
                (layout: Layout, uplo: Triangle, trans: Transpose, diag: Diagonal, n: Int,
                 a: *const T, lda: Int, x: *mut T, incx: Int);
            trsv [cblas_strsv cblas_dtrsv cblas_ctrsv cblas_ztrsv]
                (layout: Layout, uplo: Triangle, trans: Transpose, diag: Diagonal, n: Int,
                 a: *const T, lda: Int, x: *mut T, incx: Int);
            tbsv [cblas_stbsv cblas_dtbsv cblas_ctbsv cblas_ztbsv]
                (layout: Layout, uplo: Triangle, trans: Transpose, diag: Diagonal, n: Int,
                 k: Int, a: *const T, lda: Int, x: *mut T, incx: Int);
            tpmv [cblas_stpmv cblas_dtpmv cblas_ctpmv cblas_ztpmv]
                (layout: Layout, uplo: Triangle, trans: Transpose, diag: Diagonal, n: Int,
                 ap: *const T, x: *mut T, incx: Int);
            tpsv [cblas_stpsv cblas_dtpsv cblas_ctpsv cblas_ztpsv]
                (layout: Layout, uplo: Triangle, trans: Transpose, diag: Diagonal, n: Int,
                 ap: *const T, x: *mut T, incx: Int);
            gemm [cblas_sgemm cblas_dgemm cblas_cgemm cblas_zgemm]
                (layout: Layout, transa: Transpose, transb: Transpose, m: Int, n: Int, k: Int,
                 alpha: Constant<T>, a: *const T, lda: Int, b: *const T, ldb: Int,
                 beta: Constant<T>, c: *mut T, ldc: Int);
            herk [cblas_ssyrk cblas_dsyrk cblas_cherk cblas_zherk]
                (layout: Layout, uplo: Triangle, trans: Transpose, n: Int, k: Int, alpha: Real<T>,
                 a: *const T, lda: Int, beta: Real<T>, c: *mut T, ldc: Int);
            trmm [cblas_strmm cblas_dtrmm cblas_ctrmm cblas_ztrmm]
                (layout: Layout, side: Hand, uplo: Triangle, transa: Transpose, diag: Diagonal,
                 m: Int, n: Int, alpha: Constant<T>, a: *const T, lda: Int, b: *mut T, ldb: Int);
            trsm [cblas_strsm cblas_dtrsm cblas_ctrsm cblas_ztrsm]
                (layout: Layout, side: Hand, uplo: Triangle, transa: Transpose, diag: Diagonal,
                 m: Int, n: Int, alpha: Constant<T>, a: *const T, lda: Int, b: *mut T, ldb: Int);
        }
        // Each also takes the layout first, and returns `info`.
        lapack {
            getrf [LAPACKE_sgetrf_work LAPACKE_dgetrf_work LAPACKE_cgetrf_work LAPACKE_zgetrf_work]
                (m: Int, n: Int, a: *mut T, lda: Int, ipiv: *mut Int);
            getrf2 [LAPACKE_sgetrf2_work LAPACKE_dgetrf2_work LAPACKE_cgetrf2_work
                    LAPACKE_zgetrf2_work]
                (m: Int, n: Int, a: *mut T, lda: Int, ipiv: *mut Int);
            gbtrf [LAPACKE_sgbtrf_work LAPACKE_dgbtrf_work LAPACKE_cgbtrf_work LAPACKE_zgbtrf_work]
                (m: Int, n: Int, kl: Int, ku: Int, ab: *mut T, ldab: Int, ipiv: *mut Int);
            pbtrf [LAPACKE_spbtrf_work LAPACKE_dpbtrf_work LAPACKE_cpbtrf_work LAPACKE_zpbtrf_work]
                (uplo: Char, n: Int, kd: Int, ab: *mut T, ldab: Int);
            potrf [LAPACKE_spotrf_work LAPACKE_dpotrf_work LAPACKE_cpotrf_work LAPACKE_zpotrf_work]
                (uplo: Char, n: Int, a: *mut T, lda: Int);
            hetrf [LAPACKE_ssytrf_work LAPACKE_dsytrf_work LAPACKE_chetrf_work LAPACKE_zhetrf_work]
                (uplo: Char, n: Int, a: *mut T, lda: Int, ipiv: *mut Int, work: *mut T, lwork: Int);
            pstrf [LAPACKE_spstrf_work LAPACKE_dpstrf_work LAPACKE_cpstrf_work LAPACKE_zpstrf_work]
                (uplo: Char, n: Int, a: *mut T, lda: Int, piv: *mut Int, rank: *mut Int,
                 tol: Real<T>, work: *mut Real<T>);
            geqp3_real [LAPACKE_sgeqp3_work LAPACKE_dgeqp3_work none none]
                (m: Int, n: Int, a: *mut T, lda: Int, jpvt: *mut Int, tau: *mut T, work: *mut T,
                 lwork: Int);
            geqp3_complex [none none LAPACKE_cgeqp3_work LAPACKE_zgeqp3_work]
                (m: Int, n: Int, a: *mut T, lda: Int, jpvt: *mut Int, tau: *mut T, work: *mut T,
                 lwork: Int, rwork: *mut Real<T>);
            geqrf [LAPACKE_sgeqrf_work LAPACKE_dgeqrf_work LAPACKE_cgeqrf_work LAPACKE_zgeqrf_work]
                (m: Int, n: Int, a: *mut T, lda: Int, tau: *mut T, work: *mut T, lwork: Int);
            unmqr [LAPACKE_sormqr_work LAPACKE_dormqr_work LAPACKE_cunmqr_work LAPACKE_zunmqr_work]
                (side: Char, trans: Char, m: Int, n: Int, k: Int, a: *const T, lda: Int,
                 tau: *const T, c: *mut T, ldc: Int, work: *mut T, lwork: Int);
            ungqr [LAPACKE_sorgqr_work LAPACKE_dorgqr_work LAPACKE_cungqr_work LAPACKE_zungqr_work]
                (m: Int, n: Int, k: Int, a: *mut T, lda: Int, tau: *const T, work: *mut T,
                 lwork: Int);
            syevd [LAPACKE_ssyevd_work LAPACKE_dsyevd_work none none]
                (jobz: Char, uplo: Char, n: Int, a: *mut T, lda: Int, w: *mut Real<T>, work: *mut T,
                 lwork: Int, iwork: *mut Int, liwork: Int);
            heevd [none none LAPACKE_cheevd_work LAPACKE_zheevd_work]
                (jobz: Char, uplo: Char, n: Int, a: *mut T, lda: Int, w: *mut Real<T>, work: *mut T,
                 lwork: Int, rwork: *mut Real<T>, lrwork: Int, iwork: *mut Int, liwork: Int);
            syev [LAPACKE_ssyev_work LAPACKE_dsyev_work none none]
                (jobz: Char, uplo: Char, n: Int, a: *mut T, lda: Int, w: *mut Real<T>, work: *mut T,
                 lwork: Int);
            heev [none none LAPACKE_cheev_work LAPACKE_zheev_work]
                (jobz: Char, uplo: Char, n: Int, a: *mut T, lda: Int, w: *mut Real<T>, work: *mut T,
                 lwork: Int, rwork: *mut Real<T>);
            syevr [LAPACKE_ssyevr_work LAPACKE_dsyevr_work none none]
                (jobz: Char, range: Char, uplo: Char, n: Int, a: *mut T, lda: Int, vl: Real<T>,
                 vu: Real<T>, il: Int, iu: Int, abstol: Real<T>, m: *mut Int, w: *mut Real<T>,
                 z: *mut T, ldz: Int, isuppz: *mut Int, work: *mut T, lwork: Int, iwork: *mut Int,
                 liwork: Int);
            heevr [none none LAPACKE_cheevr_work LAPACKE_zheevr_work]
                (jobz: Char, range: Char, uplo: Char, n: Int, a: *mut T, lda: Int, vl: Real<T>,
                 vu: Real<T>, il: Int, iu: Int, abstol: Real<T>, m: *mut Int, w: *mut Real<T>,
                 z: *mut T, ldz: Int, isuppz: *mut Int, work: *mut T, lwork: Int,
                 rwork: *mut Real<T>, lrwork: Int, iwork: *mut Int, liwork: Int);
            geev_real [LAPACKE_sgeev_work LAPACKE_dgeev_work none none]
                (jobvl: Char, jobvr: Char, n: Int, a: *mut T, lda: Int, wr: *mut T, wi: *mut T,
                 vl: *mut T, ldvl: Int, vr: *mut T, ldvr: Int, work: *mut T, lwork: Int);
            geev_complex [none none LAPACKE_cgeev_work LAPACKE_zgeev_work]
                (jobvl: Char, jobvr: Char, n: Int, a: *mut T, lda: Int, w: *mut T, vl: *mut T,
                 ldvl: Int, vr: *mut T, ldvr: Int, work: *mut T, lwork: Int, rwork: *mut Real<T>);
            ggev3_real [LAPACKE_sggev3_work LAPACKE_dggev3_work none none]
                (jobvl: Char, jobvr: Char, n: Int, a: *mut T, lda: Int, b: *mut T, ldb: Int,
                 alphar: *mut T, alphai: *mut T, beta: *mut T, vl: *mut T, ldvl: Int, vr: *mut T,
                 ldvr: Int, work: *mut T, lwork: Int);
            ggev3_complex [none none LAPACKE_cggev3_work LAPACKE_zggev3_work]
                (jobvl: Char, jobvr: Char, n: Int, a: *mut T, lda: Int, b: *mut T, ldb: Int,
                 alpha: *mut T, beta: *mut T, vl: *mut T, ldvl: Int, vr: *mut T, ldvr: Int,
                 work: *mut T, lwork: Int, rwork: *mut Real<T>);
            gees_real [LAPACKE_sgees_work LAPACKE_dgees_work none none]
                (jobvs: Char, sort: Char, select: SelectParts<T>, n: Int, a: *mut T, lda: Int,
                 sdim: *mut Int, wr: *mut T, wi: *mut T, vs: *mut T, ldvs: Int, work: *mut T,
                 lwork: Int, bwork: *mut Int);
            gees_complex [none none LAPACKE_cgees_work LAPACKE_zgees_work]
                (jobvs: Char, sort: Char, select: Select<T>, n: Int, a: *mut T, lda: Int,
                 sdim: *mut Int, w: *mut T, vs: *mut T, ldvs: Int, work: *mut T, lwork: Int,
                 rwork: *mut Real<T>, bwork: *mut Int);
            gesdd_real [LAPACKE_sgesdd_work LAPACKE_dgesdd_work none none]
                (jobz: Char, m: Int, n: Int, a: *mut T, lda: Int, s: *mut Real<T>, u: *mut T,
                 ldu: Int, vt: *mut T, ldvt: Int, work: *mut T, lwork: Int, iwork: *mut Int);
            gesdd_complex [none none LAPACKE_cgesdd_work LAPACKE_zgesdd_work]
                (jobz: Char, m: Int, n: Int, a: *mut T, lda: Int, s: *mut Real<T>, u: *mut T,
                 ldu: Int, vt: *mut T, ldvt: Int, work: *mut T, lwork: Int, rwork: *mut Real<T>,
                 iwork: *mut Int);
            gesvd_real [LAPACKE_sgesvd_work LAPACKE_dgesvd_work none none]
                (jobu: Char, jobvt: Char, m: Int, n: Int, a: *mut T, lda: Int, s: *mut Real<T>,
                 u: *mut T, ldu: Int, vt: *mut T, ldvt: Int, work: *mut T, lwork: Int);
            gesvd_complex [none none LAPACKE_cgesvd_work LAPACKE_zgesvd_work]
                (jobu: Char, jobvt: Char, m: Int, n: Int, a: *mut T, lda: Int, s: *mut Real<T>,
                 u: *mut T, ldu: Int, vt: *mut T, ldvt: Int, work: *mut T, lwork: Int,
                 rwork: *mut Real<T>);
        }
        // For `f32` and `f64`, each as `ffi::Vml`.
        vml {
            Tan [vmsTan vmdTan];
            Asin [vmsAsin vmdAsin];
            Acos [vmsAcos vmdAcos];
            Atan [vmsAtan vmdAtan];
            Sinh [vmsSinh vmdSinh];
            Cosh [vmsCosh vmdCosh];
            Asinh [vmsAsinh vmdAsinh];
            Acosh [vmsAcosh vmdAcosh];
            Atanh [vmsAtanh vmdAtanh];
            Exp2 [vmsExp2 vmdExp2];
            Exp10 [vmsExp10 vmdExp10];
            Expm1 [vmsExpm1 vmdExpm1];
            Log2 [vmsLog2 vmdLog2];
            Log10 [vmsLog10 vmdLog10];
            Ln1p [vmsLog1p vmdLog1p];
            Cbrt [vmsCbrt vmdCbrt];
            InvCbrt [vmsInvCbrt vmdInvCbrt];
            Pow2o3 [vmsPow2o3 vmdPow2o3];
            Erf [vmsErf vmdErf];
            Erfc [vmsErfc vmdErfc];
            ErfInv [vmsErfInv vmdErfInv];
            ErfcInv [vmsErfcInv vmdErfcInv];
            NormCdf [vmsCdfNorm vmdCdfNorm];
            NormCdfInv [vmsCdfNormInv vmdCdfNormInv];
            Gamma [vmsTGamma vmdTGamma];
            LnGamma [vmsLGamma vmdLGamma];
        }
        service {
            get_version MKL_Get_Version (version: *mut Version) -> ();
            get_max_threads MKL_Get_Max_Threads () -> Int;
            set_num_threads_local MKL_Set_Num_Threads_Local (count: Int) -> Int;
            set_xerbla mkl_set_xerbla (handler: Xerbla) -> Option<Xerbla>;
        }
    } };
}
